//! The operator that stands for a proposed region, and confirms it for each set of shapes.

use std::sync::Arc;

use super::{
    algebra::Algebra,
    layout::{Digit, Layout, count_of},
    program::{MOST_COLUMNS, Operand, ROW, Step},
    trace::Trace,
    view::View,
};
use crate::{
    error::Result,
    runtime::{
        executor::{Frame, control::run_within, slots_of},
        graph::{Graph, Inputs, Operator, Place, Prepared, Slot, TensorType},
        ops::{
            cache::Cache,
            copy::{BlockCopy, Walk},
        },
    },
    signal::Plan,
};

/// Inputs: those of the region. The first is the signal, and the others follow from shapes.
pub(super) struct FusedRegion {
    region: Arc<Graph>,
    /// The one that loading saw. A single frame has none, and any will do for it.
    usual_hop: usize,
    planned: Cache<Program, Option<Arc<Planned>>>,
}

#[derive(PartialEq)]
struct Program {
    steps: Vec<Step>,
    result: Operand,
    hop: usize,
}

struct Planned {
    plan: Plan,
    offset: i64,
    frame_length: usize,
    waves: Option<Vec<(usize, [f32; 2])>>,
}

impl Planned {
    fn new(program: &Program) -> Option<Self> {
        let native = Algebra::new(&program.steps).native(&program.result)?;
        let plan = Plan::new(&native.all_stages(program.hop)).ok()?;
        let (offset, frame_length) = (native.spectrum.offset, native.spectrum.window.len());
        Some(Self { plan, offset, frame_length, waves: native.waves })
    }
}

/// A region's work as runs of evenly spaced frames.
struct Confirmed {
    planned: Arc<Planned>,
    /// The first sample of each run.
    starts: Vec<usize>,
    samples: usize,
    frames: usize,
    columns: usize,
    /// From `[runs, frames, columns]` to the output's order, if that is another.
    reorder: Option<BlockCopy>,
}

impl FusedRegion {
    pub(super) fn new(region: Graph, usual_hop: usize) -> Self {
        Self { region: Arc::new(region), usual_hop, planned: Cache::default() }
    }

    /// The type of the output, and the trace. `None` if a side input has come to depend on the data.
    fn trace(&self, inputs: &Inputs) -> Result<Option<(TensorType, Trace)>> {
        let (region, signal) = (&*self.region, inputs.ty(0)?);
        let mut slots = slots_of(region);
        slots[region.inputs[0].index()] = Slot::new(signal.clone(), Place::Nowhere);
        for (index, id) in region.inputs.iter().enumerate().skip(1) {
            let Some(tensor) = inputs.fixed(index) else { return Ok(None) };
            slots[id.index()] = tensor.into();
        }
        let mut trace = Trace::new(region.inputs[0], signal);
        for node in &region.nodes {
            trace.follow(node, &mut slots).map_err(|error| error.within(&node.origin))?;
        }
        Ok(Some((slots.swap_remove(region.outputs[0].index()).ty, trace)))
    }

    /// Whether the region is a front end for these inputs.
    pub(super) fn is_confirmed(&self, inputs: &Inputs) -> bool {
        self.trace(inputs).ok().flatten().and_then(|(_, trace)| self.confirm(trace, inputs)).is_some()
    }

    fn confirm(&self, Trace { steps, mut views }: Trace, inputs: &Inputs) -> Option<Confirmed> {
        let view = views.remove(&self.region.outputs[0])?;
        let (frames, result) = view.frames_and_columns();
        let columns = Some(result.along).filter(|&columns| columns <= MOST_COLUMNS)?;
        let along_run = hop_digit(&view, self.usual_hop);
        let run = along_run.map_or(Digit { count: 1, step: self.usual_hop as i64 * ROW }, |at| view.layout.digits[at]);
        let hop = (run.step / ROW) as usize;
        let planned = self.planned.get(Program { steps, result, hop }, |it| Ok(Planned::new(it).map(Arc::new)));
        let planned = Option::clone(&*planned.ok()?)?;
        let Planned { offset, frame_length, .. } = *planned;

        let between_runs = view.layout.digits.iter().enumerate().filter(|(at, _)| Some(*at) != along_run);
        let runs = Layout::new(frames.start, between_runs.map(|(_, digit)| *digit).filter(Digit::keeps_column));
        inputs.afford::<[i64; 2]>(count_of(&runs.digits)).ok()?;
        let (samples, held) = ((run.count - 1) * hop + frame_length, inputs.slot(0).ty.len());
        let start = |address: i64| usize::try_from(address / ROW + offset).ok().filter(|start| start + samples <= held);
        let starts = runs.addresses().into_iter().map(start).collect::<Option<_>>()?;
        let reorder = reordering(&view, along_run, run.count, columns);
        Some(Confirmed { planned, starts, samples, frames: run.count, columns, reorder })
    }

    fn on_ordinary_kernels(&self, likely: Option<TensorType>) -> Result<Prepared> {
        let mut frame = Frame::new(self.region.clone(), 0);
        Prepared::resizing(likely.into_iter().collect(), move |inputs, outputs| {
            run_within(&mut frame, inputs, 0..inputs.len(), outputs)
        })
    }
}

/// Which digit goes from a frame to the next. One that goes from clip to clip in a batch changes with the length, and
/// would need a new plan each time, so it is taken only where the frames are many.
pub(super) fn hop_digit(view: &View, usual_hop: usize) -> Option<usize> {
    const MANY: usize = 8;
    let is_hop = |digit: &Digit| (1..=crate::limits::HOP as i64).contains(&(digit.step / ROW)) && digit.keeps_column();
    let hops = || view.layout.digits.iter().enumerate().filter(|(_, digit)| is_hop(digit));
    let usual = hops().find(|(_, digit)| digit.step / ROW == usual_hop as i64);
    let shortest = || hops().min_by_key(|(_, digit)| digit.step).filter(|(_, digit)| digit.count >= MANY);
    usual.or_else(shortest).map(|(at, _)| at)
}

fn reordering(view: &View, along_run: Option<usize>, frames: usize, columns: usize) -> Option<BlockCopy> {
    let (mut next_run, mut next_column) = (frames * columns, 1);
    let mut steps = Vec::new();
    for (at, digit) in view.layout.digits.iter().enumerate().rev() {
        if Some(at) == along_run {
            steps.insert(0, columns as isize);
            continue;
        }
        let next = if digit.keeps_column() { &mut next_run } else { &mut next_column };
        steps.insert(0, *next as isize);
        *next *= digit.count;
    }
    let shape: Vec<_> = view.layout.digits.iter().map(|digit| digit.count).collect();
    let copy = BlockCopy::gathering(size_of::<f32>(), &shape, Walk { start: 0, strides: &steps });
    copy.as_view().is_none().then_some(copy)
}

impl Operator for FusedRegion {
    fn prepare(&self, inputs: &Inputs) -> Result<Prepared> {
        let Some((output, trace)) = self.trace(inputs)? else { return self.on_ordinary_kernels(None) };
        if output.len() == 0 {
            return Prepared::new(output, |_, _| Ok(()));
        }
        match self.confirm(trace, inputs) {
            Some(confirmed) => confirmed.into_kernel(output),
            None => self.on_ordinary_kernels(Some(output)),
        }
    }
}

impl Confirmed {
    fn into_kernel(self, output: TensorType) -> Result<Prepared> {
        let Self { planned, starts, samples, frames, columns, reorder } = self;
        let mut workspace = planned.plan.workspace();
        let spectra_len =
            if planned.waves.is_some() { frames.saturating_mul(planned.plan.output().width()) } else { 0 };
        let unordered_len = if reorder.is_some() { starts.len() * frames * columns } else { 0 };
        let prepared = Prepared::new(output, move |inputs, outputs| {
            let Planned { plan, waves, .. } = &*planned;
            let (output, scratch) = outputs.with_scratch::<f32, f32>(0);
            let (spectra, unordered) = scratch.split_at_mut(spectra_len);
            let rows = if reorder.is_some() { &mut *unordered } else { &mut *output };
            for (&start, rows) in starts.iter().zip(rows.chunks_exact_mut(frames * columns)) {
                let signal = &inputs.get::<f32>(0)[start..][..samples];
                plan.run(signal, if waves.is_some() { &mut *spectra } else { &mut *rows }, &mut workspace)?;
                waves.iter().for_each(|waves| weigh_parts(waves, spectra, plan.output().width(), rows));
            }
            reorder.iter().for_each(|copy| copy.run(bytemuck::cast_slice(unordered), bytemuck::cast_slice_mut(output)));
            Ok(())
        });
        Ok(prepared?.scratch::<f32>(spectra_len.saturating_add(unordered_len)))
    }
}

fn weigh_parts(waves: &[(usize, [f32; 2])], spectra: &[f32], width: usize, rows: &mut [f32]) {
    for (spectrum, row) in spectra.chunks_exact(width).zip(rows.chunks_exact_mut(waves.len())) {
        let bins = spectrum.as_chunks::<2>().0;
        for (slot, &(bin, [of_real, of_imaginary])) in row.iter_mut().zip(waves) {
            *slot = bins[bin][0] * of_real + bins[bin][1] * of_imaginary;
        }
    }
}
