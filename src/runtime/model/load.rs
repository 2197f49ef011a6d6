//! From a file to a model: import, cut, rewrite.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    Folder, InputRules, Inspection, Loaded, Model, ModelOptions, WavInput,
    cut::Cut,
    names::Names,
    problems::{Problems, is_refused},
};
use crate::{
    error::{Error, ErrorKind, Result},
    runtime::{
        executor::{
            Frame, Guess,
            sizes::{Analysis, Start},
        },
        fusion::fuse_front_ends,
        graph::{Context, DataType, Graph, Tensor, TensorInfo, ValueId},
        import::{Format, Imported, Named, Source},
        ops::{
            microfrontend::Microfrontend,
            signal::{AudioSpectrogram, DecodeWav, Mfcc},
        },
        rewrite,
    },
};

/// A model that has been read and rewritten, whether or not it can run.
pub(super) struct Loading {
    pub inspection: Inspection,
    graph: Graph,
    declared: Vec<bool>,
    variables: Vec<Option<Tensor>>,
    initializer: Option<Graph>,
    error_kind: ErrorKind,
    options: ModelOptions,
}

impl Loading {
    pub(super) fn new(source: Source, options: &ModelOptions) -> Result<Self> {
        let format = Format::of(source.bytes)?;
        let Imported { graph, tensors, variables, initializer, signatures, labels, lost_labels, sample_rate } =
            format.import(source)?;
        graph.check_size()?;
        let Cut { graph, inputs, mut outputs } = Cut::new(graph, &tensors, options)?;
        let (inputs, declared): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let (mut problems, mut census) = (Problems::default(), Census::default());
        census.count(&graph);
        if let Some(initializer) = &initializer {
            problems.find_refused(initializer, initializer, &[]);
            census.count(initializer);
        }
        census.features.insert(format.feature());

        // Folding makes copies of weights, which the session's limit is not about.
        let mut context = Context::new(
            options.memory_limit.saturating_add(census.weight_bytes.saturating_mul(8)),
            options.loop_limit,
        );
        let original = is_refused(&graph).then(|| graph.clone());
        let mut graph = rewrite::optimize(graph, options.fuse, &mut context);
        if let Some(original) = original {
            problems.find_refused(&original, &graph, &tensors);
        }
        let Guess { probe, length, .. } = Guess::new(&graph, &Vec::from_iter(inputs.iter().map(Named::declared)));
        problems.find_refused_types(&graph, &probe);
        let premises: Vec<_> = inputs.iter().zip(&declared).map(|(input, &enforced)| input.premise(enforced)).collect();
        let start = Start { first: &variables, initializer: initializer.as_ref() };
        let facts = Analysis::of_model(&graph, &premises, Some(start));
        outputs.iter_mut().zip(&graph.outputs).for_each(|(output, &id)| output.learn(id, &probe, &facts));
        drop(facts);
        let sample_rate = sample_rate.or_else(|| stated_rate(&graph));
        let front_ends = if options.fuse { fuse_front_ends(&mut graph, probe, length) } else { Vec::new() };

        // The model would run without it, but in memory that grows with the square of the length.
        graph.visit(&mut |_, node| census.features.extend(rewrite::attention_of(node).map(|_| "op-transformer")));
        census.features.extend((options.threads > 1).then_some("threads"));

        let error_kind = problems.other_kind.unwrap_or(ErrorKind::Unsupported);
        let inspection = Inspection {
            format: format.name().into(),
            inputs: inputs.into_iter().map(info).collect(),
            outputs: outputs.into_iter().map(info).collect(),
            operators: census.operators.into_iter().collect(),
            weight_bytes: census.weight_bytes,
            front_ends,
            unsupported: problems.into_list(),
            cargo_features: census.features.into_iter().map(String::from).collect(),
            signatures,
            labels,
            lost_labels,
            sample_rate,
        };
        Ok(Self { inspection, graph, declared, variables, initializer, error_kind, options: options.clone() })
    }

    pub(super) fn into_model(self, folder: Option<Folder>) -> Result<Model> {
        let Self { inspection, graph, declared, mut variables, initializer, error_kind, options } = self;
        let Inspection { inputs, outputs, front_ends, unsupported, labels, lost_labels, sample_rate, .. } = inspection;
        if !unsupported.is_empty() {
            let list: Vec<_> = unsupported.iter().map(|problem| format!("\n  {problem}")).collect();
            return Err(Error::new(error_kind, format_args!("the model cannot run:{}", list.concat())));
        }
        if let Some(initializer) = initializer {
            initialize(initializer, &mut variables, Context::new(options.memory_limit, options.loop_limit))?;
        }
        let uses = graph.use_counts();
        let rules = |((&id, input), declared): ((&ValueId, &TensorInfo), bool)| {
            let wav = (input.data_type == DataType::String).then(|| wav_input(&graph, id)).flatten();
            InputRules { needed: uses[id.index()] > 0, declared, wav }
        };
        let rules = graph.inputs.iter().zip(&inputs).zip(declared).map(rules).collect();
        let graph = rewrite::settle_weights(graph)?;
        let (graph, branches) = rewrite::prepare_decoding(graph);
        let loaded = Loaded {
            input_names: Names::new("input", inputs.iter().map(|input| &*input.name)),
            output_names: Names::new("output", outputs.iter().map(|output| &*output.name)),
            graph: Arc::new(graph),
            branches,
            inputs,
            rules,
            outputs,
            front_ends,
            variables,
            labels,
            lost_labels,
            cargo_features: inspection.cargo_features,
            sample_rate,
            options,
            folder,
        };
        Ok(Model(Arc::new(loaded)))
    }
}

pub(super) fn info(Named { name, dtype, shape, quantization, .. }: Named) -> TensorInfo {
    let data_type = dtype.unwrap_or(DataType::F32);
    TensorInfo {
        name,
        data_type,
        shape: if data_type == DataType::String { Some(Vec::new()) } else { shape },
        quantization,
    }
}

#[derive(Default)]
struct Census {
    operators: BTreeMap<String, usize>,
    features: BTreeSet<&'static str>,
    weight_bytes: usize,
}

impl Census {
    fn count(&mut self, graph: &Graph) {
        let (mut nodes, mut buffers) = (HashSet::new(), HashSet::new());
        graph.visit(&mut |owner, node| {
            self.features.extend(&node.origin.features);
            if nodes.insert((&node.origin.name, &node.origin.operator)) {
                *self.operators.entry(node.origin.operator.to_string()).or_default() += 1;
                self.weight_bytes += node.op.weight_bytes();
            }
            let constants = node.inputs.iter().filter_map(|&id| owner.tensor(id));
            let unseen = constants.filter(|tensor| buffers.insert(tensor.data.stored().as_ptr()));
            self.weight_bytes += unseen.map(|tensor| tensor.stored_len()).sum::<usize>();
        });
    }
}

fn initialize(graph: Graph, variables: &mut [Option<Tensor>], mut context: Context) -> Result<()> {
    super::session::restore(&mut context, variables)?;
    Frame::new(Arc::new(graph), 0).run(None, &mut context)?;
    for (first, variable) in variables.iter_mut().zip(&context.variables).filter(|(_, variable)| variable.is_set()) {
        *first = Some(Tensor::from_bytes(variable.ty.dtype, &variable.ty.shape, variable.bytes())?);
    }
    Ok(())
}

/// The sample rate that an `AudioMicrofrontend` node has as an option, or an `Mfcc` node as a constant.
pub(super) fn stated_rate(graph: &Graph) -> Option<u32> {
    if let Some(op) = graph.nodes.iter().find_map(|node| node.op::<Microfrontend>()) {
        return u32::try_from(op.options.sample_rate).ok();
    }
    let rated = graph.nodes.iter().filter(|node| node.is::<Mfcc>() || node.is::<AudioSpectrogram>());
    rated.filter_map(|node| graph.tensor(node.input(1))?.ints()).find_map(|rates| u32::try_from(*rates.first()?).ok())
}

fn wav_input(graph: &Graph, id: ValueId) -> Option<WavInput> {
    let readers = graph.nodes.iter().filter(|node| node.inputs.contains(&id));
    let decoders: Vec<&DecodeWav> = readers.map(|node| node.op()).collect::<Option<_>>()?;
    let first = decoders.first().filter(|_| !graph.outputs.contains(&id))?;
    Some(WavInput { desired_samples: first.samples })
}
