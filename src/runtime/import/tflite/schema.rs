//! The numbers in TensorFlow Lite's `schema.fbs` and `metadata_schema.fbs`, by their names there.
//!
//! Only what melwright reads is listed. A union takes two fields: its type, and then its value.

/// A field's place in its table.
pub(super) type Field = usize;

/// A module of constants for each table or enumeration.
macro_rules! numbers {
    ($type:ty: $($group:ident { $($name:ident = $number:literal),* })*) => {$(
        pub(super) mod $group {
            $(pub(crate) const $name: $type = $number;)*
        }
    )*};
}

// The tables of a model.
numbers! { super::Field:
    model { VERSION = 0, OPERATOR_CODES = 1, SUBGRAPHS = 2, BUFFERS = 4, METADATA = 6, SIGNATURE_DEFS = 7 }
    subgraph { TENSORS = 0, INPUTS = 1, OUTPUTS = 2, OPERATORS = 3 }
    operator {
        OPCODE_INDEX = 0, INPUTS = 1, OUTPUTS = 2, BUILTIN_OPTIONS = 4, CUSTOM_OPTIONS = 5,
        LARGE_CUSTOM_OPTIONS_OFFSET = 9, LARGE_CUSTOM_OPTIONS_SIZE = 10, BUILTIN_OPTIONS_2 = 12
    }
    operator_code { DEPRECATED_BUILTIN_CODE = 0, CUSTOM_CODE = 1, BUILTIN_CODE = 3 }
    buffer { DATA = 0, OFFSET = 1, SIZE = 2 }
    metadata { NAME = 0, BUFFER = 1 }
    signature_def { INPUTS = 0, OUTPUTS = 1, SIGNATURE_KEY = 2, SUBGRAPH_INDEX = 4 }
    tensor_map { NAME = 0, TENSOR_INDEX = 1 }
    tensor {
        SHAPE = 0, TYPE = 1, BUFFER = 2, NAME = 3, QUANTIZATION = 4, IS_VARIABLE = 5, SPARSITY = 6, SHAPE_SIGNATURE = 7,
        EXTERNAL_BUFFER = 10
    }
    quantization { SCALE = 2, ZERO_POINT = 3, DETAILS_TYPE = 4, QUANTIZED_DIMENSION = 6 }
}

// The operators' options. `window` has what those of convolutions and pooling begin with, and `lstm` those of LSTMs.
// `arithmetic` is for ADD, SUB, MUL and DIV, and `depth_blocks` for DEPTH_TO_SPACE and SPACE_TO_DEPTH.
numbers! { super::Field:
    arithmetic { ACTIVATION = 0 }
    batch_matmul { ADJ_X = 0, ADJ_Y = 1, ASYMMETRIC_QUANTIZE_INPUTS = 2 }
    bidirectional_lstm { MERGE_OUTPUTS = 3, TIME_MAJOR = 4, ASYMMETRIC_QUANTIZE_INPUTS = 5 }
    call_once { INIT_SUBGRAPH_INDEX = 0 }
    composite { DECOMPOSITION_SUBGRAPH_INDEX = 1 }
    concatenation { AXIS = 0, ACTIVATION = 1 }
    conv { ACTIVATION = 3, DILATION_W = 4, DILATION_H = 5 }
    cumsum { EXCLUSIVE = 0, REVERSE = 1 }
    depth_blocks { BLOCK_SIZE = 0 }
    depthwise_conv { ACTIVATION = 4, DILATION_W = 5, DILATION_H = 6 }
    fake_quant { MIN = 0, MAX = 1, NUM_BITS = 2, NARROW_RANGE = 3 }
    fully_connected {
        ACTIVATION = 0, WEIGHTS_FORMAT = 1, KEEP_NUM_DIMS = 2, ASYMMETRIC_QUANTIZE_INPUTS = 3, QUANT_SPEC = 5
    }
    gather { AXIS = 0, BATCH_DIMS = 1 }
    gelu { APPROXIMATE = 0 }
    if_else { THEN_SUBGRAPH_INDEX = 0, ELSE_SUBGRAPH_INDEX = 1 }
    l2_norm { ACTIVATION = 0 }
    leaky_relu { ALPHA = 0 }
    lstm { ACTIVATION = 0, CELL_CLIP = 1, PROJ_CLIP = 2 }
    lstm_step { KERNEL_TYPE = 3, ASYMMETRIC_QUANTIZE_INPUTS = 4 }
    mirror_pad { MODE = 0 }
    one_hot { AXIS = 0 }
    pack { AXIS = 1 }
    pool { FILTER_WIDTH = 3, FILTER_HEIGHT = 4, ACTIVATION = 5 }
    reducer { KEEP_DIMS = 0 }
    reshape { NEW_SHAPE = 0 }
    resize_bilinear { ALIGN_CORNERS = 2, HALF_PIXEL_CENTERS = 3 }
    resize_nearest { ALIGN_CORNERS = 0, HALF_PIXEL_CENTERS = 1 }
    reverse_sequence { SEQ_DIM = 0, BATCH_DIM = 1 }
    rnn { ACTIVATION = 0, ASYMMETRIC_QUANTIZE_INPUTS = 1 }
    sequence_lstm { TIME_MAJOR = 3, ASYMMETRIC_QUANTIZE_INPUTS = 4, DIAGONAL_RECURRENT_TENSORS = 5 }
    sequence_rnn { TIME_MAJOR = 0, ACTIVATION = 1, ASYMMETRIC_QUANTIZE_INPUTS = 2 }
    shape { OUT_TYPE = 0 }
    softmax { BETA = 0 }
    squeeze { SQUEEZE_DIMS = 0 }
    strided_slice {
        BEGIN_MASK = 0, END_MASK = 1, ELLIPSIS_MASK = 2, NEW_AXIS_MASK = 3, SHRINK_AXIS_MASK = 4, OFFSET = 5
    }
    svdf { RANK = 0, ACTIVATION = 1, ASYMMETRIC_QUANTIZE_INPUTS = 2 }
    transpose_conv { ACTIVATION = 3 }
    unpack { AXIS = 1 }
    var_handle { CONTAINER = 0, SHARED_NAME = 1 }
    while_loop { COND_SUBGRAPH_INDEX = 0, BODY_SUBGRAPH_INDEX = 1 }
    window { PADDING = 0, STRIDE_W = 1, STRIDE_H = 2 }
}

// The tables of a model's metadata.
numbers! { super::Field:
    model_metadata { SUBGRAPH_METADATA = 3 }
    subgraph_metadata { INPUT_TENSOR_METADATA = 2, OUTPUT_TENSOR_METADATA = 3 }
    tensor_metadata { CONTENT = 3, ASSOCIATED_FILES = 6 }
    content { PROPERTIES_TYPE = 0, PROPERTIES = 1 }
    audio_properties { SAMPLE_RATE = 0 }
    associated_file { NAME = 0, TYPE = 2 }
}

// Enumerations.
numbers! { u8:
    activation { NONE = 0, RELU = 1, RELU_N1_TO_1 = 2, RELU6 = 3, TANH = 4 }
    associated_file_type { TENSOR_AXIS_LABELS = 2 }
    content_properties { AUDIO = 4 }
    mirror_pad_mode { SYMMETRIC = 1 }
    padding { SAME = 0 }
    tensor_type {
        FLOAT32 = 0, FLOAT16 = 1, INT32 = 2, UINT8 = 3, INT64 = 4, STRING = 5, BOOL = 6, INT16 = 7, COMPLEX64 = 8,
        INT8 = 9, FLOAT64 = 10, RESOURCE = 13, VARIANT = 14, UINT32 = 15, UINT16 = 16, INT4 = 17, BFLOAT16 = 18,
        UINT4 = 20
    }
}

pub(super) const VERSION: i64 = 3;
/// The builtin operator that stands for all custom ones.
pub(super) const CUSTOM_OPERATOR: i64 = 32;
/// The index of a tensor that is left out.
pub(super) const NO_TENSOR: i64 = -1;
