//! Operators that only TFLite and ONNX models need.
