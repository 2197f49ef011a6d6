//! A sketch as a TFLite model. The numbers are those of `schema.fbs`.

use super::sketch::{Kind, Op, Sketch};

#[derive(Clone)]
enum Flat {
    Number(i64),
    /// The number of elements, and their bytes.
    Vector(usize, Vec<u8>),
    Tables(Vec<Flat>),
    /// By field.
    Table(Vec<(usize, Flat)>),
}
use Flat::{Number, Table, Tables, Vector};

fn ints(values: &[i64]) -> Flat {
    Vector(values.len(), values.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect())
}

impl Flat {
    /// Appends it, and gives where it starts. All that it points to comes after it.
    fn write(&self, file: &mut Vec<u8>) -> usize {
        let word = |file: &mut Vec<u8>, value: usize| file.extend((value as u32).to_le_bytes());
        let (header, items): (usize, Vec<&Flat>) = match self {
            Number(_) => unreachable!("a number lies within its table"),
            Vector(count, bytes) => {
                let start = file.len();
                word(file, *count);
                file.extend(bytes);
                file.resize((file.len() + 1).next_multiple_of(4), 0);
                return start;
            }
            Tables(tables) => (tables.len(), tables.iter().collect()),
            Table(fields) => {
                let count = fields.iter().map(|(field, _)| field + 1).max().unwrap_or(0).next_multiple_of(2);
                let place = |wanted| fields.iter().position(|(field, _)| *field == wanted).map_or(0, |at| 4 + 4 * at);
                let vtable = [4 + 2 * count, 4 + 4 * fields.len()].into_iter().chain((0..count).map(place));
                file.extend(vtable.flat_map(|entry| (entry as u16).to_le_bytes()));
                (4 + 2 * count, fields.iter().map(|(_, value)| value).collect())
            }
        };
        let start = file.len();
        word(file, header);
        file.resize(start + 4 + 4 * items.len(), 0);
        for (item, slot) in items.into_iter().zip((start + 4..).step_by(4)) {
            let value = if let Number(number) = item { *number as u32 } else { (item.write(file) - slot) as u32 };
            file[slot..][..4].copy_from_slice(&value.to_le_bytes());
        }
        start
    }
}

const INT32: i64 = 2;

#[derive(Default)]
struct Writer {
    tensors: Vec<Flat>,
    buffers: Vec<Flat>,
    codes: Vec<Flat>,
    operators: Vec<Flat>,
}

impl Writer {
    fn tensor(&mut self, name: &str, kind: Kind, mut fields: Vec<(usize, Flat)>) -> i64 {
        let code =
            [(Kind::Int, INT32), (Kind::Complex, 8)].into_iter().find(|(own, _)| *own == kind).map_or(0, |it| it.1);
        fields.extend([(1, Number(code)), (3, Vector(name.len(), name.into()))]);
        self.tensors.push(Table(fields));
        self.tensors.len() as i64 - 1
    }

    fn constant(&mut self, name: &str, kind: Kind, shape: &[i64], bytes: Vec<u8>) -> i64 {
        self.buffers.push(Table(vec![(0, Vector(bytes.len(), bytes))]));
        self.tensor(name, kind, vec![(0, ints(shape)), (2, Number(self.buffers.len() as i64))])
    }

    fn floats(&mut self, name: &str, shape: &[i64], values: &[f32]) -> i64 {
        self.constant(name, Kind::Float, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn ints(&mut self, name: &str, shape: &[i64], values: &[i64]) -> i64 {
        self.constant(name, Kind::Int, shape, values.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect())
    }

    fn operator(&mut self, name: &str, kind: Kind, code: i64, inputs: &[i64], options: Vec<Flat>) -> i64 {
        let (output, options) = (self.tensor(name, kind, Vec::new()), options.into_iter().enumerate().collect());
        let index = Number(self.codes.len() as i64);
        self.codes.push(Table(vec![(0, Number(code.min(127))), (3, Number(code))]));
        self.operators.push(Table(vec![(0, index), (1, ints(inputs)), (2, ints(&[output])), (4, Table(options))]));
        output
    }

    fn add(&mut self, name: &str, kind: Kind, op: &Op, inputs: &[i64]) -> i64 {
        let (mut inputs, mut options) = (inputs.to_vec(), Vec::new());
        let code = match op {
            Op::Input => return self.tensor(name, kind, vec![(0, ints(&[1, 1])), (7, ints(&[-1, -1]))]),
            Op::Floats(shape, values) => return self.floats(name, shape, values),
            Op::Ints(shape, values) => return self.ints(name, shape, values),
            Op::Shape => {
                options.push(Number(INT32));
                77
            }
            Op::Gather(axis) | Op::Concat(axis) => {
                options.push(Number(*axis));
                if matches!(op, Op::Gather(_)) { 36 } else { 2 }
            }
            // Its only FFT has two axes. The first is added here, and dropped from the parts.
            Op::Fft(length) => {
                let expanding = [inputs[0], self.ints("", &[], &[-2])];
                inputs = vec![
                    self.operator("", Kind::Float, 70, &expanding, Vec::new()),
                    self.ints("", &[2], &[1, *length]),
                ];
                131
            }
            Op::Imaginary | Op::Real | Op::Magnitude => {
                let code = 133 + i64::from(matches!(op, Op::Real)) + 2 * i64::from(matches!(op, Op::Magnitude));
                (inputs, options) = (vec![self.operator("", kind, code, &inputs, Vec::new())], vec![ints(&[-2])]);
                43
            }
            Op::Conv { filters, stride, same } => {
                let (count, taps) = (filters.len() as i64, filters[0].len() as i64);
                inputs.push(self.floats("", &[count, 1, taps, 1], &filters.concat()));
                inputs.push(self.floats("", &[count], &vec![0.0; filters.len()]));
                options = [i64::from(!same), *stride, 1].map(Number).into();
                3
            }
            Op::Add => 0,
            Op::Mul => 18,
            Op::Reshape => 22,
            Op::Pad => 34,
            Op::Transpose => 39,
            Op::Sub => 41,
            Op::Slice => 45,
            Op::ToFloat => 53,
            Op::Max => 55,
            Op::Log => 73,
            Op::Sqrt => 75,
            Op::Quotient => 90,
            Op::Range => 96,
            Op::MatMul => 126,
        };
        self.operator(name, kind, code, &inputs, options)
    }
}

pub fn write(sketch: &Sketch) -> Vec<u8> {
    let (mut writer, mut tensors) = (Writer::default(), Vec::new());
    for (value, node) in sketch.0.iter().enumerate() {
        let inputs: Vec<_> = node.inputs.iter().map(|&input| tensors[input]).collect();
        tensors.push(writer.add(&sketch.name(value), node.kind, &node.op, &inputs));
    }
    let [input, output] = [0, tensors.len() - 1].map(|value| ints(&[tensors[value]]));
    let subgraph = Table(vec![(0, Tables(writer.tensors)), (1, input), (2, output), (3, Tables(writer.operators))]);
    let buffers = Tables([vec![Table(Vec::new())], writer.buffers].concat());
    let model = Table(vec![(0, Number(3)), (1, Tables(writer.codes)), (2, Tables(vec![subgraph])), (4, buffers)]);
    let mut file = b"\0\0\0\0TFL3".to_vec();
    let root = model.write(&mut file) as u32;
    file[..4].copy_from_slice(&root.to_le_bytes());
    file
}
