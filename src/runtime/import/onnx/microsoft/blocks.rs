//! Weights that are quantised in blocks. They stay as the file has them, and are widened as they are read.

use bytes::Bytes;

use super::refuse_inputs;
use crate::{
    error::{Result, ensure, invalid, unsupported},
    runtime::{
        graph::{Buffer, DataType, Tensor, TensorType, ValueId, elements_mut, resolve_axis, to_size, volume},
        import::onnx::call::{Call, Outputs},
        ops::{
            binary::Binary,
            gather::Gather,
            int8::{Dequantize, Granularity},
            matmul::MatMul,
            weights::{Format, Matrix, Scales},
        },
    },
};

fn constant(call: &Call, id: ValueId, what: &str) -> Result<Tensor> {
    call.graph.tensor(id).cloned().ok_or_else(|| unsupported!("{what} must be constant"))
}

/// Number `index` of those of so many bits that some bytes hold, the low bits first.
fn unpacked(bytes: &[u8], bits: usize, index: usize) -> u8 {
    bytes[index * bits / 8] >> (index * bits % 8) & (u8::MAX >> (8 - bits))
}

/// Lines of unsigned numbers in bytes, with a scale and a zero point for each block of a line.
struct Blocks {
    lines: usize,
    length: usize,
    /// Numbers from one line to the next.
    pitch: usize,
    bits: usize,
    block: usize,
}

impl Blocks {
    fn bits_and_block(call: &Call, default_block: i64) -> Result<(usize, usize)> {
        let (bits, block) = (to_size(call.int("bits", 4))?, to_size(call.int("block_size", default_block))?);
        ensure!(block >= 16 && block.is_power_of_two(), "a block of {block} is no power of two from 16 on");
        if matches!(bits, 2 | 4 | 8) {
            Ok((bits, block))
        } else {
            Err(unsupported!("numbers of {bits} bits are not supported"))
        }
    }

    /// The floats `[lines, length]` that they stand for.
    fn floats(&self, call: &Call, [weights, scales, zeros]: [ValueId; 3]) -> Result<Tensor> {
        let Self { lines, length, pitch, bits, block } = *self;
        let (ty, step) = (TensorType::new(DataType::F32, &[lines, length])?, length.div_ceil(block));
        let (weights, factors) =
            (constant(call, weights, "the weights")?, constant(call, scales, "the scales")?.decoded()?);
        let fits =
            weights.ty.dtype == DataType::U8 && weights.ty.len() == volume(&[lines, pitch * bits / 8]) && ty.len() > 0;
        ensure!(fits, "weights of {} are not {lines} by {length} numbers of {bits} bits", weights.ty);
        ensure!(
            factors.ty.dtype == DataType::F32 && factors.ty.len() == lines * step,
            "there is not one scale for each block"
        );
        let stored = Matrix::of(&weights, 1).ok_or_else(|| invalid!("the weights are no bytes"))?;
        let zeros =
            (zeros != ValueId::NONE).then(|| constant(call, zeros, "the zero points")?.decoded()).transpose()?;
        let of_line = (step * bits).div_ceil(8);
        let zeros = match &zeros {
            None => vec![1 << (bits - 1); lines * step],
            Some(zeros) if zeros.ty.dtype == DataType::U8 && zeros.ty.len() == lines * of_line => {
                let of_lines = zeros.bytes().chunks_exact(of_line);
                of_lines.flat_map(|line| (0..step).map(move |index| unpacked(line, bits, index))).collect()
            }
            Some(zeros) => {
                let zeros = zeros.values::<f32>().filter(|zeros| zeros.len() == lines * step);
                let zeros = zeros.ok_or_else(|| invalid!("there is not one zero point for each block"))?;
                if zeros.iter().any(|&zero| f32::from(zero as u8) != zero) {
                    return self.widened(ty, &stored.bytes, factors.values().unwrap_or_default(), zeros);
                }
                zeros.iter().map(|&zero| zero as u8).collect()
            }
        };
        let (bytes, format) = match bits {
            8 => (stored.bytes, Format::Bytes { signed: false }),
            4 => (stored.bytes, Format::Nibbles { signed: false }),
            _ => (as_nibbles(&stored.bytes)?, Format::Nibbles { signed: false }),
        };
        let scales = Some(Scales { factors, zeros: zeros.into(), lines: 1, step, shift: block.ilog2() });
        let is_mapped = stored.is_mapped && bits > 2;
        Ok(Tensor::from_encoded(
            ty,
            Matrix { bytes, format, lines, length, pitch, transposed: false, scales, is_mapped },
        ))
    }

    /// For zero points between the levels, which the kernels do not take.
    fn widened(&self, ty: TensorType, bytes: &[u8], factors: &[f32], zeros: &[f32]) -> Result<Tensor> {
        let mut buffer = Buffer::try_zeros(ty.byte_len())?;
        for (index, weight) in elements_mut::<f32>(buffer.bytes_mut()).iter_mut().enumerate() {
            let (line, at) = (index / self.length, index % self.length);
            let block = line * self.length.div_ceil(self.block) + at / self.block;
            let level = unpacked(&bytes[line * (self.pitch * self.bits / 8)..], self.bits, at);
            *weight = (f32::from(level) - zeros[block]) * factors[block];
        }
        Ok(Tensor::from_buffer(ty, buffer))
    }
}

/// Numbers of two bits as numbers of four.
fn as_nibbles(bytes: &[u8]) -> Result<Bytes> {
    let mut buffer = Buffer::try_zeros(2 * bytes.len())?;
    for (pair, &byte) in buffer.bytes_mut().as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [byte & 3 | (byte & 0xc) << 2, byte >> 4 & 3 | (byte & 0xc0) >> 2];
    }
    Ok(Bytes::from_owner(buffer))
}

pub(in super::super) fn matmul(call: &mut Call) -> Outputs {
    // It allows the input to be rounded, and does not demand it.
    call.pass_over(&["accuracy_level"]);
    call.forbid("weight_prepacked").and(refuse_inputs(call, &[(4, "g_idx")]))?;
    let ([x, weights, scales, zeros, _, bias], (bits, block)) = (call.take(), Blocks::bits_and_block(call, 0)?);
    let (lines, length) = (to_size(call.required("N")?.i)?, to_size(call.required("K")?.i)?);
    let pitch = to_size(length.next_multiple_of(block) as i64 * 8)? / 8;
    let weights = Blocks { lines, length, pitch, bits, block }.floats(call, [weights, scales, zeros])?;
    let weights = call.graph.constant(weights);
    let product = call.graph.add(MatMul::new(true), &[x, weights]);
    Ok(vec![call.graph.with_optional(Binary::Add, product, bias)])
}

pub(in super::super) fn gather(call: &mut Call) -> Outputs {
    let ([table, indices, scales, zeros], (bits, block)) = (call.take(), Blocks::bits_and_block(call, 128)?);
    let (mut shape, axis) = (constant(call, table, "the table")?.ty.shape, call.int("quantize_axis", 1));
    let floats = if call.import.nibbles.contains(&table) {
        call.graph.add(Dequantize(Granularity { axis, block }), &[table, scales, zeros])
    } else {
        let last = resolve_axis(axis, shape.len())?;
        if last + 1 != shape.len() {
            return Err(unsupported!("a table of bytes is supported with its blocks along the last axis"));
        }
        let length = to_size(shape[last] as i64 * 8)? / bits;
        shape[last] = length;
        let blocks = Blocks { lines: volume(&shape[..last]), length, pitch: length, bits, block };
        let floats = blocks.floats(call, [table, scales, zeros])?.reshaped(&shape)?;
        call.graph.constant(floats)
    };
    let axis = call.graph.int(call.int("gather_axis", 0));
    call.give(Gather::default(), &[floats, indices, axis])
}
