//! `TensorArray` and tensor lists. An array's contents travel along its flow value, and its handle is unused.

use super::{
    call::{Call, Outputs},
    proto::NodeDef,
};
use crate::{
    error::{Result, invalid, unsupported},
    runtime::{
        graph::{DataType, ValueId},
        ops::{
            binary::Binary,
            gather::{Gather, ScatterNd},
            list::{DenseList, NewList},
            reduce::Reduction,
            shape::{Reshape, ShapeOf},
        },
    },
};

fn dense(call: &mut Call, list: ValueId, element_shape: ValueId, count: ValueId) -> Result<ValueId> {
    let named = ["element_dtype", "dtype", "T"].into_iter().find(|name| call.node.get(name).is_some());
    let dtype = call.node.dtype(named.unwrap_or("T"), DataType::F32)?;
    if dtype == DataType::String {
        return Err(unsupported!("a list of strings is not supported"));
    }
    Ok(call.graph.add(DenseList(dtype), &[list, element_shape, count]))
}

fn read(call: &mut Call, list: ValueId, indices: ValueId, element_shape: ValueId) -> Outputs {
    let list = dense(call, list, element_shape, ValueId::NONE)?;
    call.give(Gather::default(), &[list, indices])
}

/// Writes `values[n]` at `indices[n]`.
fn write(call: &mut Call, list: ValueId, indices: ValueId, values: ValueId, grows: bool) -> Outputs {
    let (shape, mut count) = (call.graph.shape(values), ValueId::NONE);
    if grows {
        let last = call.reduce_all(Reduction::Max, indices);
        let last = call.with_int(Binary::Max, last, -1);
        count = call.with_int(Binary::Add, last, 1);
    }
    let element_shape = call.graph.slice(shape, 0, 1, i64::MAX);
    let inputs = [dense(call, list, element_shape, count)?, call.graph.reshape(indices, &[-1, 1]), values];
    call.give(ScatterNd(None), &inputs)
}

fn write_one(call: &mut Call, list: ValueId, index: ValueId, value: ValueId, grows: bool) -> Outputs {
    let values = call.graph.unsqueeze(value, 0);
    write(call, list, index, values, grows)
}

fn length(call: &mut Call, list: ValueId) -> Outputs {
    let inputs = [call.graph.add(ShapeOf(DataType::I32), &[list]), call.graph.int(0)];
    call.give(Gather::default(), &inputs)
}

fn concatenate(call: &mut Call, list: ValueId, element_shape: ValueId) -> Outputs {
    let list = dense(call, list, element_shape, ValueId::NONE)?;
    let shape = call.graph.shape(list);
    let parts = [call.graph.ints(&[-1]), call.graph.slice(shape, 0, 2, i64::MAX)];
    let shape = call.graph.concat(&parts, 0);
    call.give(Reshape::default(), &[list, shape])
}

pub(super) fn tensor_array(call: &mut Call) -> Outputs {
    let grows = call.array.is_some_and(|array| array.flag("dynamic_size", false));
    let shape_of = |node: &NodeDef| node.get("element_shape")?.shape.as_ref()?.sizes();
    let sizes = shape_of(call.node).or_else(|| shape_of(call.array?)).unwrap_or(vec![None]);
    let shape = call.graph.ints(&sizes.iter().map(|size| size.map_or(-1, |size| size as i64)).collect::<Vec<_>>());
    match (&*call.node.op, &call.inputs.clone()[..]) {
        ("TensorArrayV3", &[count]) => Ok(vec![call.graph.int(0), call.graph.add(NewList, &[count])]),
        ("TensorArrayReadV3" | "TensorArrayGatherV3", &[_, indices, list]) => read(call, list, indices, shape),
        ("TensorArrayWriteV3", &[_, index, value, list]) => write_one(call, list, index, value, grows),
        ("TensorArrayScatterV3", &[_, indices, values, list]) => write(call, list, indices, values, grows),
        ("TensorArraySizeV3", &[_, list]) => length(call, list),
        ("TensorArrayConcatV3", &[_, list]) => concatenate(call, list, shape),
        ("TensorArrayCloseV3", _) => Ok(Vec::new()),
        (_, inputs) => Err(invalid!("it has {} inputs", inputs.len())),
    }
}

pub(super) fn tensor_list(call: &mut Call) -> Outputs {
    match (&*call.node.op, &call.inputs.clone()[..]) {
        ("TensorListReserve", &[_, count]) => call.give(NewList, &[count]),
        ("EmptyTensorList", _) => {
            let none = call.graph.int(0);
            call.give(NewList, &[none])
        }
        ("TensorListFromTensor", &[tensor, _]) => Ok(vec![tensor]),
        ("TensorListStack", &[list, shape]) => Ok(vec![dense(call, list, shape, ValueId::NONE)?]),
        ("TensorListGetItem" | "TensorListGather", &[list, indices, shape]) => read(call, list, indices, shape),
        ("TensorListSetItem", &[list, index, value]) => {
            write_one(call, list, index, value, call.node.flag("resize_if_index_out_of_bounds", false))
        }
        ("TensorListScatterV2", &[values, indices, _, count]) => {
            let count = call.with_int(Binary::Max, count, 0);
            let list = call.graph.add(NewList, &[count]);
            write(call, list, indices, values, true)
        }
        ("TensorListScatterIntoExistingList", &[list, values, indices]) => write(call, list, indices, values, true),
        ("TensorListPushBack", &[list, value]) => {
            let end = length(call, list)?[0];
            write_one(call, list, end, value, true)
        }
        ("TensorListPopBack", &[list, shape]) => {
            let last = call.graph.int(-1);
            Ok([vec![call.graph.slice(list, 0, 0, -1)], read(call, list, last, shape)?].concat())
        }
        ("TensorListLength", &[list]) => length(call, list),
        ("TensorListConcatV2", &[list, shape, _]) => concatenate(call, list, shape),
        (_, inputs) => Err(invalid!("it has {} inputs", inputs.len())),
    }
}
