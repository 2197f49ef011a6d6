//! The parts of TensorFlow's protocol buffers that inference needs.

use prost::Message;

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct GraphDef {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<NodeDef>,
    #[prost(message, optional, tag = "2")]
    pub library: Option<FunctionDefLibrary>,
    #[prost(message, optional, tag = "4")]
    pub versions: Option<VersionDef>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct VersionDef {
    #[prost(int32, tag = "1")]
    pub producer: i32,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct NodeDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub op: String,
    #[prost(string, repeated, tag = "3")]
    pub input: Vec<String>,
    #[prost(message, repeated, tag = "5")]
    pub attr: Vec<AttrEntry>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct AttrEntry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(message, optional, boxed, tag = "2")]
    pub value: Option<Box<AttrValue>>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct AttrValue {
    #[prost(message, optional, boxed, tag = "1")]
    pub list: Option<Box<ListValue>>,
    #[prost(bytes = "vec", tag = "2")]
    pub s: Vec<u8>,
    #[prost(int64, tag = "3")]
    pub i: i64,
    #[prost(float, tag = "4")]
    pub f: f32,
    #[prost(bool, tag = "5")]
    pub b: bool,
    #[prost(int32, tag = "6")]
    pub dtype: i32,
    #[prost(message, optional, tag = "7")]
    pub shape: Option<TensorShapeProto>,
    #[prost(message, optional, boxed, tag = "8")]
    pub tensor: Option<Box<TensorProto>>,
    #[prost(message, optional, tag = "10")]
    pub func: Option<Name>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct ListValue {
    #[prost(int64, repeated, tag = "3")]
    pub i: Vec<i64>,
    #[prost(message, repeated, tag = "7")]
    pub shape: Vec<TensorShapeProto>,
    #[prost(message, repeated, tag = "9")]
    pub func: Vec<Name>,
}

/// Any message whose first field is a name.
#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Name {
    #[prost(string, tag = "1")]
    pub name: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct TensorShapeProto {
    #[prost(message, repeated, tag = "2")]
    pub dim: Vec<Dim>,
    #[prost(bool, tag = "3")]
    pub unknown_rank: bool,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Dim {
    #[prost(int64, tag = "1")]
    pub size: i64,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct TensorProto {
    #[prost(int32, tag = "1")]
    pub dtype: i32,
    #[prost(message, optional, tag = "2")]
    pub tensor_shape: Option<TensorShapeProto>,
    #[prost(bytes = "bytes", tag = "4")]
    pub tensor_content: bytes::Bytes,
    #[prost(float, repeated, tag = "5")]
    pub float_val: Vec<f32>,
    #[prost(double, repeated, tag = "6")]
    pub double_val: Vec<f64>,
    #[prost(int64, repeated, tag = "7")]
    pub int_val: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = "8")]
    pub string_val: Vec<Vec<u8>>,
    #[prost(float, repeated, tag = "9")]
    pub scomplex_val: Vec<f32>,
    #[prost(int64, repeated, tag = "10")]
    pub int64_val: Vec<i64>,
    #[prost(int64, repeated, tag = "11")]
    pub bool_val: Vec<i64>,
    #[prost(int64, repeated, tag = "13")]
    pub half_val: Vec<i64>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct FunctionDefLibrary {
    #[prost(message, repeated, tag = "1")]
    pub function: Vec<FunctionDef>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct FunctionDef {
    #[prost(message, optional, tag = "1")]
    pub signature: Option<OpDef>,
    #[prost(message, repeated, tag = "3")]
    pub node_def: Vec<NodeDef>,
    #[prost(message, repeated, tag = "4")]
    pub ret: Vec<Returned>,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct Returned {
    #[prost(string, tag = "1")]
    pub output: String,
    #[prost(string, tag = "2")]
    pub tensor: String,
}

#[derive(Message)]
#[prost(skip_debug)]
pub(super) struct OpDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub input_arg: Vec<Name>,
    #[prost(message, repeated, tag = "3")]
    pub output_arg: Vec<Name>,
}
