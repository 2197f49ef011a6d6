//! The functions of Kotlin's `melwright.ffi.Jni`. Each returns a count, or -1 for a failure, and makes no Java object.

/// Calls a function of the JNI table.
macro_rules! call {
    ($env:expr, $version:ident.$function:ident $(, $argument:expr)*) => {
        ((**$env).$version.$function)($env $(, $argument)*)
    };
}

mod array;
mod features;
#[cfg(feature = "executor")]
mod jobs;
#[cfg(feature = "executor")]
mod models;
mod scratch;

use array::Array;
use jni_sys::{JNIEnv, jboolean, jclass, jfloat, jint, jlong, jobject, jstring};

use crate::kotlin::guard::guard;

/// Exports JNI functions. A parameter `name[object, storage, offset, length]` is four in Kotlin and an [`Array`] in
/// the body, and `name{string}` is a `String` in both.
macro_rules! natives {
    ($(
        fn $function:ident(
            $($plain:ident: $type:ty),*
            $(; $text:ident{$string:ident})*
            $(| $array:ident[$object:ident, $storage:ident, $offset:ident, $length:ident])*
        ) => $body:expr;
    )*) => {$(
        #[unsafe(export_name = concat!("Java_melwright_ffi_Jni_", stringify!($function)))]
        #[allow(non_snake_case)]
        unsafe extern "system" fn $function(
            _env: *mut JNIEnv,
            _: jclass,
            $($plain: $type,)*
            $($string: jstring,)*
            $($object: jobject, $storage: jint, $offset: jint, $length: jint,)*
        ) -> jint {
            guard(|| {
                // SAFETY: the VM passes a live string, as `Jni` declares.
                $(let $text = unsafe { read_string(_env, $string) };)*
                // SAFETY: the references are this call's, and `Jni` takes each storage from the object's class.
                $(let $array = unsafe { Array::new(_env, $object, $storage, $offset, $length) };)*
                $body
            })
        }
    )*};
}

natives! {
    fn framesFor(id: jlong, samples: jint) => features::frames_for(id, samples);
    fn compute(
        id: jlong, order: jint, data_type: jint, scale: jfloat, zero_point: jint
        | samples[source, source_storage, source_offset, source_length] | out[object, storage, offset, length]
    ) => features::compute(id, &samples, features::Encoding { order, data_type, scale, zero_point }, &out);
    fn paint(
        id: jlong, low: jfloat, high: jfloat
        | values[source, source_storage, source_offset, source_length] | out[object, storage, offset, length]
    ) => features::paint(id, (low, high), &values, &out);

    fn writeWav(id: jlong | samples[object, storage, offset, length]) => features::write_wav(id, &samples);
    fn flushWav(id: jlong) => features::flush_wav(id);

    fn pushPcm(id: jlong | bytes[object, storage, offset, length]) => features::push_pcm(id, &bytes);
    fn takePcm(id: jlong | out[object, storage, offset, length]) => features::take_pcm(id, &out);

    fn push(id: jlong | samples[source, source_storage, source_offset, source_length] | out[object, storage, offset, length])
        => features::push(id, &samples, &out);
    fn finish(id: jlong | out[object, storage, offset, length]) => features::finish(id, &out);
    fn framesForPush(id: jlong, samples: jint) => features::frames_for_push(id, samples);
    fn framesForFinish(id: jlong) => features::frames_for_finish(id);
    fn pushToInverse(
        id: jlong, count: jint
        | frames[source, source_storage, source_offset, source_length] | out[object, storage, offset, length]
    ) => features::push_to_inverse(id, count, &frames, &out);

    fn setInput(
        id: jlong; name{string}
        | shape[sizes, sizes_storage, sizes_offset, sizes_length] | values[object, storage, offset, length]
    ) => needs!("executor", (id, name, shape, values), models::set_input(id, &name, &shape, &values));
    fn run(id: jlong) => needs!("executor", (id), models::run(id));
    fn outputInto(id: jlong; name{string} | out[object, storage, offset, length])
        => needs!("executor", (id, name, out), models::output_into(id, &name, &out));

    fn pushToJob(id: jlong | samples[object, storage, offset, length])
        => needs!("executor", (id, samples), jobs::push(id, &samples));
    fn finishJob(id: jlong) => needs!("executor", (id), jobs::finish(id));
    fn keepTensors(id: jlong, keep: jboolean) => needs!("executor", (id, keep), jobs::keep_tensors(id, keep));
    fn isSpeaking(id: jlong) => needs!("executor", (id), jobs::is_speaking(id));
    fn takeSound(id: jlong | out[object, storage, offset, length])
        => needs!("executor", (id, out), jobs::take_sound(id, &out));
    fn takeScores(
        id: jlong | header[buffer, buffer_storage, buffer_offset, buffer_length] | scores[object, storage, offset, length]
    ) => needs!("executor", (id, header, scores), jobs::take_scores(id, &header, &scores));
}

/// # Safety
///
/// `env` and `string` are those of the running JNI call, and the string is not null.
unsafe fn read_string(env: *mut JNIEnv, string: jstring) -> String {
    // SAFETY: `units` has room for the whole string, which never changes.
    unsafe {
        let length = call!(env, v1_1.GetStringLength, string);
        let mut units = vec![0; length as usize];
        call!(env, v1_2.GetStringRegion, string, 0, length, units.as_mut_ptr());
        String::from_utf16_lossy(&units)
    }
}
