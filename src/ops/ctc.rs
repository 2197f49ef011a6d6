//! ctc
