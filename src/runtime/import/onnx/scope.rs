//! Translating a graph or a function, one node after another.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;

use super::{
    call::{Attributes, Call, Outputs},
    control::Sequence,
    phase::Phases,
    proto::{AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto},
    table::TABLE,
    tensors::{Store, computed},
};
use crate::{
    error::{ErrorKind, Result, ensure, invalid, over_limit, unsupported},
    runtime::{
        graph::{Graph, MAX_DEPTH, ValueId},
        import::{Fed, Source, begin_node, refuse, refuse_input},
        ops::shape::Identity,
    },
};

/// What all graphs of a model share.
pub(super) struct Import<'a> {
    pub opset: i64,
    store: Store<'a>,
    functions: BTreeMap<[&'a str; 3], &'a FunctionProto>,
    /// How many more bytes of functions may be unfolded.
    allowance: usize,
    /// The number of axes, where the file or the operator tells it. With it, more can be done at load.
    pub ranks: BTreeMap<ValueId, usize>,
    /// Weights of four bits, which are widened to bytes.
    pub nibbles: BTreeSet<ValueId>,
    pub sequences: BTreeMap<ValueId, Sequence>,
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

impl<'a> Import<'a> {
    const EXPANSION: usize = 32;

    pub(super) fn new(model: &'a ModelProto, source: Source<'a>) -> Self {
        let key = |function: &'a FunctionProto| ([&*function.domain, &function.name, &function.overload], function);
        let (ranks, nibbles, sequences) = Default::default();
        Self {
            opset: model.opset_import.iter().find(|set| is_standard(&set.domain)).map_or(0, |set| set.version),
            store: Store::new(source),
            functions: model.functions.iter().map(key).collect(),
            allowance: source.bytes.len().saturating_mul(Self::EXPANSION).saturating_add(16 << 20),
            ranks,
            nibbles,
            sequences,
        }
    }

    pub(super) fn constant(&mut self, graph: &mut Graph, proto: &TensorProto) -> Result<ValueId> {
        let value = graph.constant(self.store.tensor(proto)?);
        self.nibbles.extend(computed(proto.data_type.into()).err().map(|_| value));
        Ok(value)
    }

    pub(super) fn rank(&self, graph: &Graph, value: ValueId) -> Option<usize> {
        graph.tensor(value).map(|tensor| tensor.ty.rank()).or(self.ranks.get(&value).copied()).filter(|&rank| rank < 64)
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        let left = std::mem::take(&mut self.allowance).checked_sub(bytes);
        let refusal = || over_limit!("the model unfolds past the limit of {} times its size", Self::EXPANSION);
        left.map(|left| self.allowance = left).ok_or_else(refusal)
    }
}

/// The names that one graph or one call of a function can see.
#[derive(Default)]
pub(super) struct Scope<'s, 'a> {
    pub values: BTreeMap<&'a str, ValueId>,
    outer: Option<&'s Scope<'s, 'a>>,
    /// The attributes of the function call that this lies in.
    bound: Option<&'s BTreeMap<&'a str, &'a AttributeProto>>,
    depth: usize,
    /// Empty but in the outermost graph.
    fed: Fed<'a>,
    pub phases: Phases<'a>,
}

impl<'a> Scope<'_, 'a> {
    pub(super) fn outermost(fed: Fed<'a>) -> Self {
        Self { fed, ..Self::default() }
    }

    /// Puts a node before a constant that the caller feeds, so that later translations do not see its elements.
    fn hide_if_fed(&self, import: &mut Import, graph: &mut Graph, name: &str, value: ValueId) -> ValueId {
        if graph.tensor(value).is_none() || !self.fed.contains(name) {
            return value;
        }
        let hidden = graph.add(Identity, &[value]);
        if import.nibbles.contains(&value) {
            import.nibbles.insert(hidden);
        }
        hidden
    }

    pub(super) fn value(&self, name: &str) -> Result<ValueId> {
        match (self.values.get(name), self.outer) {
            _ if name.is_empty() => Ok(ValueId::NONE),
            (Some(&value), _) => Ok(value),
            (None, Some(outer)) => outer.value(name),
            (None, None) => Err(invalid!("the ONNX file is damaged: nothing gives the tensor `{name}` before its use")),
        }
    }

    fn deeper(&self) -> Result<usize> {
        let refusal = || over_limit!("graphs and functions nest past the limit of {MAX_DEPTH} levels");
        (self.depth < MAX_DEPTH).then_some(self.depth + 1).ok_or_else(refusal)
    }

    pub(super) fn add_weights(&mut self, import: &mut Import, graph: &mut Graph, proto: &'a GraphProto) -> Result<()> {
        if !proto.sparse_initializer.is_empty() {
            return Err(unsupported!("sparse weights are not supported"));
        }
        graph.check_room(proto.initializer.len() + proto.input.len())?;
        for tensor in &proto.initializer {
            let value = match import.constant(graph, tensor) {
                Err(error) if error.kind() == ErrorKind::Unsupported => refuse_input(graph, &tensor.name, error),
                other => other.map_err(|error| error.within(format_args!("`{}`", tensor.name)))?,
            };
            let value = self.hide_if_fed(import, graph, &tensor.name, value);
            self.values.insert(&tensor.name, value);
        }
        Ok(())
    }

    /// Adds the nodes of a graph whose inputs and weights have their values, and gives its outputs.
    pub(super) fn translate(&mut self, import: &mut Import<'a>, graph: &mut Graph, proto: &'a GraphProto) -> Outputs {
        let ranks = proto.value_info.iter().filter_map(|info| Some((&*info.name, info.shape()?.len())));
        self.add_nodes(import, graph, &proto.node, &ranks.filter(|&(_, rank)| rank > 0).collect())?;
        ensure!(proto.output.iter().all(|output| !output.name.is_empty()), "an output has no name");
        proto.output.iter().map(|output| self.value(&output.name)).collect()
    }

    /// Adds the nodes of a branch or of a loop's body.
    pub(super) fn inline(
        &self,
        import: &mut Import<'a>,
        graph: &mut Graph,
        proto: &'a GraphProto,
        arguments: &[ValueId],
    ) -> Outputs {
        let (wanted, given, origin) = (proto.input.len(), arguments.len(), graph.origin.clone());
        ensure!(wanted == given, "a subgraph takes {wanted} inputs, but gets {given}");
        let mut inner = Scope { outer: Some(self), bound: self.bound, depth: self.deeper()?, ..Scope::default() };
        inner.add_weights(import, graph, proto)?;
        inner.values.extend(proto.input.iter().map(|input| &*input.name).zip(arguments.iter().copied()));
        let outputs = inner.translate(import, graph, proto);
        graph.origin = origin;
        outputs
    }

    fn add_nodes(
        &mut self,
        import: &mut Import<'a>,
        graph: &mut Graph,
        nodes: &'a [NodeProto],
        ranks: &BTreeMap<&str, usize>,
    ) -> Result<()> {
        graph.check_room(nodes.len())?;
        self.phases = Phases::find(nodes);
        for node in nodes {
            graph.check_room(node.input.len() + node.output.len())?;
            let (inputs, first_new) =
                (node.input.iter().map(|name| self.value(name)).collect::<Outputs>()?, graph.constants.len());
            let values = match import.functions.get(&[&*node.domain, &node.op_type, &node.overload]) {
                Some(function) => self.call_function(import, graph, node, function, &inputs)?,
                None => self.add_node(import, graph, node, &inputs),
            };
            let new_shape = inputs.get(1).and_then(|&shape| graph.tensor(shape)).filter(|_| node.op_type == "Reshape");
            let rank = new_shape.map(|shape| shape.ty.len());
            let rank = rank.or_else(|| rank_of_output(node, |index| import.rank(graph, *inputs.get(index)?)));
            for (index, (name, value)) in
                node.output.iter().zip(values).enumerate().filter(|(_, (name, _))| !name.is_empty())
            {
                // Any tensor can be fed, so each needs a value of its own.
                let value = if value.index() < first_new { graph.add(Identity, &[value]) } else { value };
                let value = self.hide_if_fed(import, graph, name, value);
                import
                    .ranks
                    .extend(rank.filter(|_| index == 0).or(ranks.get(&**name).copied()).map(|rank| (value, rank)));
                ensure!(self.values.insert(name, value).is_none(), "the ONNX file gives the tensor `{name}` twice");
            }
        }
        Ok(())
    }

    /// A node's attributes, with references to those of the function around it resolved.
    fn attributes(&self, node: &'a NodeProto) -> impl Iterator<Item = (&'a str, &'a AttributeProto)> {
        node.attribute.iter().filter_map(|attribute| match &*attribute.ref_attr_name {
            "" => Some((&*attribute.name, attribute)),
            name => Some((&*attribute.name, *self.bound?.get(name)?)),
        })
    }

    fn call_function(
        &self,
        import: &mut Import<'a>,
        graph: &mut Graph,
        node: &'a NodeProto,
        function: &'a FunctionProto,
        inputs: &[ValueId],
    ) -> Outputs {
        import.charge(function.encoded_len() + 64)?;
        let defaults = function.attribute_proto.iter().map(|attribute| (&*attribute.name, attribute));
        let bound = defaults.chain(self.attributes(node)).collect();
        let arguments = inputs.iter().copied().chain(std::iter::repeat(ValueId::NONE));
        let values = function.input.iter().map(String::as_str).zip(arguments).collect();
        let mut inner = Scope { values, bound: Some(&bound), depth: self.deeper()?, ..Scope::default() };
        inner.add_nodes(import, graph, &function.node, &BTreeMap::new())?;
        function.output.iter().map(|name| inner.value(name)).collect()
    }

    /// What cannot be translated becomes a refused node.
    fn add_node(
        &self,
        import: &mut Import<'a>,
        graph: &mut Graph,
        node: &'a NodeProto,
        inputs: &[ValueId],
    ) -> Vec<ValueId> {
        let name = Some(&node.name).filter(|name| !name.is_empty()).or(node.output.first()).map_or("", |name| name);
        let operator =
            if is_standard(&node.domain) { node.op_type.clone() } else { format!("{}.{}", node.domain, node.op_type) };
        let (first, translate, origin) =
            (graph.nodes.len(), begin_node(graph, TABLE, name, &operator), graph.origin.clone());
        let attributes = Attributes::new(self.attributes(node).collect());
        let outcome = translate.and_then(|translate| {
            // Within a function, an attribute may be one of its caller's, which any number of nodes can refer to.
            if self.bound.is_some() {
                self.attributes(node).try_for_each(|(_, attribute)| import.charge(attribute.encoded_len()))?;
            }
            let mut call = Call { graph, import, scope: self, node, inputs: inputs.to_vec(), attributes: &attributes };
            translate(&mut call).and_then(|values| attributes.check_all_read().map(|()| values))
        });
        let (mut values, error) = match outcome {
            Ok(values) => {
                let error = unsupported!("its outputs from number {} on are not supported", values.len());
                (values, error)
            }
            Err(error) => {
                graph.nodes.truncate(first);
                graph.origin = origin;
                (Vec::new(), error)
            }
        };
        if values.len() < node.output.len() {
            values.extend(refuse(graph, error, inputs, node.output.len() - values.len()));
        }
        values
    }
}

/// The number of axes of a node's first output, for the operators that usually stand before a layer.
fn rank_of_output(node: &NodeProto, of_input: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    const KEEP_RANK: &str = "AveragePool BatchNormalization Cast DequantizeLinear Identity InstanceNormalization \
                             LeakyRelu MaxPool Pad PRelu QuantizeLinear Relu Slice Transpose";
    match &*node.op_type {
        "Conv" | "ConvTranspose" => of_input(1).or(of_input(0)),
        "Add" | "Mul" => Some(of_input(0)?.max(of_input(1)?)),
        "Gemm" | "Flatten" => Some(2),
        other => KEEP_RANK.split_whitespace().any(|name| name == other).then(|| of_input(0))?,
    }
}
