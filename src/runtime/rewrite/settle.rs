//! The last step of loading: gives each set of weights the one form in which it is kept.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    error::Result,
    runtime::{
        executor::control::{If, Loop},
        graph::{Data, Graph, Keeping, Operator, Role, Tensor},
    },
};

enum Form {
    Plain,
    AsStored,
    PackedBy(Arc<dyn Operator>, (&'static str, usize)),
}

/// A constant, with the form that suits all its uses.
struct Wish {
    tensor: Tensor,
    form: Form,
    /// What takes the place of its elements. It is filled once the graphs no longer hold the old ones.
    settled: Arc<Data>,
}

/// By the address of the constant's elements.
type Wishes = BTreeMap<*const Data, Wish>;

/// At no time are more than one tensor's weights held twice.
pub(crate) fn settle_weights(mut graph: Graph) -> Result<Graph> {
    let mut wishes = wishes_of(&graph);
    let mut views = BTreeMap::<_, usize>::new();
    wishes.values().for_each(|wish| *views.entry(wish.tensor.data.stored().as_ptr()).or_default() += 1);
    for wish in wishes.values_mut() {
        // Tied weights stay in the memory that they share.
        if views[&wish.tensor.data.stored().as_ptr()] > 1 && matches!(wish.form, Form::PackedBy(..)) {
            wish.form = Form::AsStored;
        }
    }
    wishes.retain(|_, wish| wish.tensor.is_encoded() || matches!(wish.form, Form::PackedBy(..)));
    replace(&mut graph, &wishes);
    for Wish { tensor, form, settled } in wishes.into_values() {
        match (form, tensor.data.encoded()) {
            (Form::PackedBy(op, _), _) => settled.fill_encoded(op.pack(&tensor)?),
            (Form::AsStored, Some(encoded)) => settled.fill_encoded(encoded.clone()),
            _ => settled.fill_decoded(&tensor.data)?,
        }
    }
    Ok(graph)
}

fn wishes_of(graph: &Graph) -> Wishes {
    let mut wishes = Wishes::new();
    graph.visit(&mut |owner, node| {
        for (input, &id) in node.inputs.iter().enumerate().filter(|_| node.op.role() != Role::Measures) {
            let Some(tensor) = owner.tensor(id) else { continue };
            let form = match node.op.keeping(input, tensor) {
                Keeping::Plain => Form::Plain,
                Keeping::AsStored => Form::AsStored,
                Keeping::Packed(key) => Form::PackedBy(node.op.clone(), key),
            };
            let Some(wish) = wishes.get_mut(&Arc::as_ptr(&tensor.data)) else {
                wishes
                    .insert(Arc::as_ptr(&tensor.data), Wish { tensor: tensor.clone(), form, settled: Arc::default() });
                continue;
            };
            match (&wish.form, form) {
                (Form::Plain, _) | (_, Form::Plain) => wish.form = Form::Plain,
                (Form::PackedBy(_, own), Form::PackedBy(_, other)) if *own == other => {}
                _ => wish.form = Form::AsStored,
            }
        }
    });
    wishes
}

fn replace(graph: &mut Graph, wishes: &Wishes) {
    for tensor in graph.constants.iter_mut().flatten() {
        if let Some(wish) = wishes.get(&Arc::as_ptr(&tensor.data)) {
            tensor.data = wish.settled.clone();
        }
    }
    let replaced = |subgraph: &Arc<Graph>| {
        let mut subgraph = Graph::clone(subgraph);
        replace(&mut subgraph, wishes);
        Arc::new(subgraph)
    };
    for node in graph.nodes.iter_mut().filter(|_| cfg!(feature = "op-control-flow")) {
        if let Some(If { branches }) = node.op() {
            node.op = Arc::new(If { branches: branches.each_ref().map(replaced) });
        } else if let Some(Loop { body, carried }) = node.op() {
            node.op = Arc::new(Loop { body: replaced(body), carried: *carried });
        }
    }
}
