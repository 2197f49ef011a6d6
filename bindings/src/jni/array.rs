//! Copies to and from a stretch of a Kotlin array or direct buffer.

use std::ptr;

use bytemuck::Pod;
use jni_sys::{JNIEnv, jint, jobject};

use super::scratch::Buffer;
use crate::{
    kotlin::numbers::int,
    logic::{Failure, Result, Samples, Storage},
};

/// In the order of Kotlin's `Storage`.
const STORAGES: [Storage; 8] = {
    use Storage::*;
    [Floats, Shorts, Bytes, Ints, Longs, Doubles, Booleans, Direct]
};

pub struct Array {
    env: *mut JNIEnv,
    object: jobject,
    pub storage: Storage,
    offset: jint,
    length: jint,
}

impl Array {
    /// # Safety
    ///
    /// `env` and `object` are those of the running JNI call, which the result must not outlive, and `storage` is the
    /// ordinal of the object's class.
    pub unsafe fn new(env: *mut JNIEnv, object: jobject, storage: jint, offset: jint, length: jint) -> Self {
        assert!(offset >= 0 && length >= 0 && !object.is_null(), "Kotlin passed a range that it had not checked");
        Self { env, object, storage: STORAGES[storage as usize], offset, length }
    }

    /// How many values of this type the stretch holds.
    pub fn capacity<T>(&self) -> usize {
        (self.length as usize).saturating_mul(self.storage.element_size()) / size_of::<T>()
    }

    /// Copies the whole stretch into `buffer`.
    pub fn read<'a, T: Pod>(&self, buffer: &'a mut Buffer) -> Result<&'a [T]> {
        let values = buffer.room::<T>(self.capacity::<T>())?;
        let (bytes, to) = (size_of_val(values), values.as_mut_ptr().cast::<u8>());
        let (&Self { env, object, offset, .. }, count) = (self, int(bytes / self.storage.element_size())?);
        // SAFETY: `to` has room for `count` elements of the object's type. The VM checks the range of an array, and
        // `address` that of a buffer.
        unsafe {
            match self.storage {
                Storage::Floats => call!(env, v1_1.GetFloatArrayRegion, object, offset, count, to.cast()),
                Storage::Shorts => call!(env, v1_1.GetShortArrayRegion, object, offset, count, to.cast()),
                Storage::Bytes => call!(env, v1_1.GetByteArrayRegion, object, offset, count, to.cast()),
                Storage::Ints => call!(env, v1_1.GetIntArrayRegion, object, offset, count, to.cast()),
                Storage::Longs => call!(env, v1_1.GetLongArrayRegion, object, offset, count, to.cast()),
                Storage::Doubles => call!(env, v1_1.GetDoubleArrayRegion, object, offset, count, to.cast()),
                Storage::Booleans => call!(env, v1_1.GetBooleanArrayRegion, object, offset, count, to.cast()),
                Storage::Direct => ptr::copy_nonoverlapping(self.address()?, to, bytes),
            }
        }
        self.checked(values)
    }

    /// Copies a `FloatArray` or a `ShortArray` into `buffer`.
    pub fn read_samples<'a>(&self, buffer: &'a mut Buffer) -> Result<Samples<'a>> {
        match self.storage {
            Storage::Shorts => self.read(buffer).map(Samples::Shorts),
            _ => self.read(buffer).map(Samples::Floats),
        }
    }

    /// Room in `buffer` for `needed` values on their way here. If this stretch is too short for them, so is the room,
    /// and melwright says by how much.
    pub fn staging<'a, T: Pod>(&self, needed: usize, buffer: &'a mut Buffer) -> Result<&'a mut [T]> {
        buffer.room(needed.min(self.capacity::<T>()))
    }

    /// Copies `values` to the start of the stretch.
    pub fn write<T: Pod>(&self, values: &[T]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        assert!(
            values.len() <= self.capacity::<T>()
                && matches!(self.storage, Storage::Floats | Storage::Ints | Storage::Direct)
        );
        let (bytes, from) = (size_of_val(values), values.as_ptr().cast::<u8>());
        let count = int(bytes / size_of::<f32>())?;
        // SAFETY: `from` holds `bytes` bytes, which fit the stretch. Its range is checked as in `read`.
        unsafe {
            match self.storage {
                Storage::Direct => ptr::copy_nonoverlapping(from, self.address()?, bytes),
                Storage::Ints => call!(self.env, v1_1.SetIntArrayRegion, self.object, self.offset, count, from.cast()),
                _ => call!(self.env, v1_1.SetFloatArrayRegion, self.object, self.offset, count, from.cast()),
            }
        }
        self.checked(())
    }

    /// Where the stretch of a direct buffer starts.
    fn address(&self) -> Result<*mut u8> {
        // SAFETY: both functions take any object.
        let (start, capacity) = unsafe {
            (
                call!(self.env, v1_4.GetDirectBufferAddress, self.object),
                call!(self.env, v1_4.GetDirectBufferCapacity, self.object),
            )
        };
        if start.is_null() || i64::from(self.offset) + i64::from(self.length) > capacity {
            return Err(Failure::Invalid("the ByteBuffer has no memory that native code can reach".into()));
        }
        Ok(start.cast::<u8>().wrapping_add(self.offset as usize))
    }

    /// Stops at an exception of the VM's own, which Kotlin gets when the call returns.
    fn checked<T>(&self, value: T) -> Result<T> {
        // SAFETY: this function may be called while an exception is pending.
        match unsafe { call!(self.env, v1_2.ExceptionCheck) } {
            true => Err(Failure::Invalid("the range lies outside the array".into())),
            false => Ok(value),
        }
    }
}
