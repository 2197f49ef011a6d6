//! `softmax(queries × keysᵀ) × values`, in memory that grows with the length and not with its square.
//!
//! Here the operands are checked and found where they lie. `tiles` computes many queries at a time, and `rows` a few.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod head;
mod rows;
mod tiles;

use head::{Head, Strided};

use crate::{
    error::{Result, ensure, unsupported},
    runtime::{
        graph::{DataType, Disjoint, Inputs, Operator, Outputs, Prepared, TensorType, elements_mut, piece, volume},
        ops::copy::strides,
    },
};

/// Inputs, each matrix with the same axes before it:
///
/// 0. queries `[…, queries, width]`
/// 1. keys `[…, keys, width]`
/// 2. values `[…, keys, outputs]`
/// 3. a bias? that broadcasts to `[…, queries, keys]`: floats to add to the scores, or booleans that are false to hide
/// 4. booleans? of such a shape, for [`Fill`]
/// 5. how many of the keys there really are?, for each index of axis 0
/// 6. the position? of the first query among the keys, one or one for each index of axis 0
/// 7. and on: one number for each [`Factor`]
#[derive(Clone, Default)]
pub(crate) struct Attention {
    /// Without one, it is `1 / √width`.
    pub scale: Option<f32>,
    pub factors: Vec<Factor>,
    /// Scores become `cap * tanh(score / cap)`, before the bias.
    pub cap: Option<f32>,
    pub fill: Fill,
    /// How far a query sees before and after its own position. A causal one sees 0 after it.
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub empty_rows: EmptyRows,
    /// Whether several heads of queries may share one of keys and values, other than by broadcasting.
    pub grouped: bool,
    /// Whether the keys past the end of a shorter bias are hidden.
    pub bias_may_end: bool,
    /// The transposes that inputs 0 to 2 are still to go through.
    pub orders: [Option<Vec<usize>>; 3],
    /// Whether the keys are `[…, width, keys]` after that.
    pub keys_swapped: bool,
    /// A transpose of the output, which keeps its last axis last.
    pub output_order: Option<Vec<usize>>,
    /// The number of axes that the operands must have, if only then the softmax is over the keys.
    pub rank: Option<usize>,
    /// Gives the scores as they are at this stage, and not the result.
    pub gives: Option<Stage>,
}

/// Something that the scores are multiplied by.
#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub divides: bool,
    /// Whether it comes after the bias, and scales that too.
    pub after_bias: bool,
}

/// Last of all, a score is replaced by `value` where input 4 is `when`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fill {
    pub when: bool,
    pub value: f32,
}

/// What a query gives whose keys are all hidden.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum EmptyRows {
    #[default]
    Zero,
    /// As a plain softmax does.
    NotANumber,
    /// Its weights are 0, as are those of any query that has NaN for them. PyTorch exports this.
    ZeroForAnyNan,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Scaled,
    Capped,
    Masked,
    Weights,
}

const BIAS: usize = 3;
const FILLED: usize = 4;
const LENGTHS: usize = 5;
const POSITIONS: usize = 6;

/// A tensor's axes as attention sees them.
#[derive(Clone, Default)]
struct Axes {
    sizes: Vec<usize>,
    strides: Vec<usize>,
}

impl Axes {
    fn new(shape: &[usize], laid_out: &[usize], order: Option<&[usize]>) -> Result<Self> {
        let order: Vec<_> = order.map_or_else(|| (0..shape.len()).collect(), Vec::from);
        ensure!(order.len() == shape.len(), "{order:?} is no order of the axes of {shape:?}");
        let own = strides(laid_out);
        let (sizes, strides) = order.into_iter().map(|axis| (shape[axis], own[axis] as usize)).unzip();
        Ok(Self { sizes, strides })
    }

    /// Of a mask, with all the axes of the scores and a stride of 0 where it repeats.
    fn broadcast(shape: &[usize], scores: &[usize]) -> Result<Self> {
        let missing = scores.len().checked_sub(shape.len());
        let fits = shape.iter().rev().zip(scores.iter().rev()).all(|(&own, &all)| own == all || own == 1);
        ensure!(fits && missing.is_some(), "a mask of shape {shape:?} does not fit scores of shape {scores:?}");
        let shape = [&vec![1; missing.unwrap_or(0)], shape].concat();
        let mut axes = Self::new(&shape, &shape, None)?;
        axes.strides.iter_mut().zip(&shape).filter(|(_, size)| **size == 1).for_each(|(stride, _)| *stride = 0);
        Ok(axes)
    }

    fn last_two(list: &[usize]) -> [usize; 2] {
        [list[list.len() - 2], list[list.len() - 1]]
    }

    /// Where the matrix of this number starts, and its two strides.
    fn matrix(&self, batch: &[usize], mut number: usize) -> (usize, [usize; 2]) {
        let mut start = 0;
        for (axis, &count) in batch.iter().enumerate().rev() {
            start += number % count / (count / self.sizes[axis]) * self.strides[axis];
            number /= count;
        }
        (start, Self::last_two(&self.strides))
    }
}

/// Where everything lies, for one set of shapes.
struct Plan {
    op: Attention,
    batch: Vec<usize>,
    operands: [Axes; 3],
    masks: [Option<Axes>; 2],
    output: Axes,
    queries: usize,
    keys: usize,
    /// The keys that the bias reaches.
    reached: usize,
    width: usize,
    outputs: usize,
}

impl Attention {
    /// The number of its first input that is a factor.
    pub(crate) const FIRST_FACTOR: usize = 7;

    fn operand(&self, inputs: &Inputs, index: usize) -> Result<Axes> {
        let ty = inputs.f32(index)?;
        ensure!(
            ty.rank() >= 2 && ty.rank() == self.rank.unwrap_or(inputs.ty(0)?.rank()),
            "{ty} does not fit the queries"
        );
        let mut axes = Axes::new(&ty.shape, &inputs.slot(index).laid_out_shape(), self.orders[index].as_deref())?;
        if index == 1 && self.keys_swapped {
            axes.sizes.swap(ty.rank() - 2, ty.rank() - 1);
            axes.strides.swap(ty.rank() - 2, ty.rank() - 1);
        }
        Ok(axes)
    }

    fn plan(&self, inputs: &Inputs) -> Result<(Plan, TensorType)> {
        let operands = [self.operand(inputs, 0)?, self.operand(inputs, 1)?, self.operand(inputs, 2)?];
        let [of_queries, of_keys, of_values] = operands.each_ref().map(|axes| &axes.sizes[..]);
        let [[queries, width], [keys, key_width], [values, outputs]] =
            [of_queries, of_keys, of_values].map(Axes::last_two);
        let (rank, batch) = (of_queries.len(), of_queries[..of_queries.len() - 2].to_vec());
        let shares = |axis: usize, own: usize| {
            own == batch[axis] || own == 1 || (self.grouped && axis == 1 && own > 0 && batch[axis].is_multiple_of(own))
        };
        let batches_fit = (0..batch.len()).all(|axis| shares(axis, of_keys[axis]) && shares(axis, of_values[axis]));
        ensure!(
            batches_fit && width == key_width && keys == values && width > 0,
            "queries {of_queries:?}, keys {of_keys:?} and values {of_values:?} do not fit each other"
        );
        let (mut masks, mut reached) = ([None, None], keys);
        for index in [BIAS, FILLED].into_iter().filter(|&index| inputs.has(index)) {
            let mask = inputs.ty(index)?;
            if mask.dtype != DataType::Bool && !(index == BIAS && mask.dtype == DataType::F32) {
                return Err(unsupported!("a mask cannot be {}", mask.dtype));
            }
            if index == BIAS && self.bias_may_end {
                reached = keys.min(mask.last()?);
            }
            masks[index - BIAS] = Some(Axes::broadcast(&mask.shape, &[&batch[..], &[queries, reached]].concat())?);
        }
        for index in [LENGTHS, POSITIONS].into_iter().filter(|&index| inputs.has(index)) {
            let count = inputs.integer(index)?.len();
            ensure!(count == 1 || Some(&count) == batch.first(), "input {index} needs one number for each batch entry");
        }
        for index in Self::FIRST_FACTOR..Self::FIRST_FACTOR + self.factors.len() {
            ensure!(inputs.f32(index)?.len() == 1 && inputs.ty(index)?.rank() <= rank, "a factor is not one number");
        }
        let shape = [&batch[..], &[queries, if self.gives.is_some() { keys } else { outputs }]].concat();
        let order = self.output_order.clone().unwrap_or_else(|| (0..rank).collect());
        let ty = TensorType::new(DataType::F32, &Axes::new(&shape, &shape, Some(&order))?.sizes)?;
        let inverse: Vec<_> = (0..rank).filter_map(|axis| order.iter().position(|&from| from == axis)).collect();
        let output = Axes::new(&ty.shape, &ty.shape, Some(&inverse))?;
        Ok((Plan { op: self.clone(), batch, operands, masks, output, queries, keys, reached, width, outputs }, ty))
    }
}

impl Operator for Attention {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let (plan, output) = self.plan(inputs)?;
        let lie_along_width = plan.operands[1..].iter().all(|axes| axes.strides.last() == Some(&1));
        let by_rows = plan.op.gives.is_some() || (plan.queries < tiles::FEWEST_QUERIES && lie_along_width);
        let scratch =
            if by_rows { rows::scratch(plan.keys, plan.width) } else { tiles::scratch(plan.width, plan.outputs) };
        let blocks = plan.queries.div_ceil(tiles::QUERIES);
        Prepared::new(output, move |inputs, Outputs { tensors, context, .. }| {
            let (to, cancellation) =
                (Disjoint::new(elements_mut(tensors[0].bytes_mut())), context.cancellation.clone());
            context.run_tasks(volume(&plan.batch) * blocks, scratch, &|task, scratch| {
                let (head, queries) =
                    (plan.head(inputs, task / blocks, to), piece(task % blocks, tiles::QUERIES, plan.queries));
                // SAFETY: each task has queries of its own.
                unsafe {
                    if by_rows {
                        rows::attend(&head, queries, scratch)
                    } else {
                        tiles::attend(&head, queries, scratch, &cancellation)
                    }
                }
            })
        })
    }
}

impl Plan {
    fn head<'a>(&'a self, inputs: &Inputs<'a>, number: usize, to: Disjoint<'a, f32>) -> Head<'a> {
        let op = &self.op;
        let (mut scale, mut bias_scale) = (op.scale.unwrap_or((self.width as f32).sqrt().recip()), 1.0);
        for (index, factor) in (Attention::FIRST_FACTOR..).zip(&op.factors) {
            let given = inputs.get::<f32>(index)[0];
            let scaled = |own: f32| if factor.divides { own / given } else { own * given };
            (scale, bias_scale) = (scaled(scale), if factor.after_bias { scaled(bias_scale) } else { bias_scale });
        }
        let of_entry = |index: usize| {
            let entries = inputs.has(index).then(|| inputs.slot(index).ty.len())?;
            Some(inputs.element::<i64>(index, number / (volume(&self.batch) / entries)))
        };
        let [queries, keys, values] =
            [0, 1, 2].map(|index| self.strided(&self.operands[index], inputs.get(index), number));
        let mask = |index: usize, dtype: DataType| {
            self.masks[index - BIAS].as_ref().filter(|_| inputs.slot(index).ty.dtype == dtype)
        };
        let flags = |index| mask(index, DataType::Bool).map(|axes| self.strided(axes, inputs.bytes(index), number));
        let (output_start, [output_step, _]) = self.output.matrix(&self.batch, number);
        Head {
            op,
            queries,
            keys,
            values,
            bias: mask(BIAS, DataType::F32).map(|axes| self.strided(axes, inputs.get(BIAS), number)),
            shown: flags(BIAS),
            filled: flags(FILLED),
            scale,
            bias_scale,
            all_keys: self.keys,
            real_keys: of_entry(LENGTHS).map_or(self.reached, |count| count.clamp(0, self.reached as i64) as usize),
            first_position: of_entry(POSITIONS).unwrap_or(0),
            width: self.width,
            outputs: self.outputs,
            output: (to, output_start, output_step),
        }
    }

    fn strided<'a, T>(&self, axes: &Axes, values: &'a [T], number: usize) -> Strided<'a, T> {
        let (start, [down, across]) = axes.matrix(&self.batch, number);
        Strided { values: values.get(start..).unwrap_or_default(), down, across }
    }
}
