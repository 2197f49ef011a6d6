use std::path::Path;

use melwright::{ErrorKind, ModelOptions};
use serde_json::{Value, json};

use super::*;
use crate::assert_names;

const TWO_WINDOWS: &str = "0.2-1.0 Hello | 1.5-2.5 world | 4.0-5.0 こん | 5.0-6.0 にちは";

fn read(model: melwright::Result<SpeechModel>) -> (String, Vec<String>) {
    let mut whisper = Transcriber::new(&model.unwrap(), &Default::default(), RATE).unwrap();
    (heard(&mut whisper, &[(HELLO, 3.9), (0.0, 0.1), (JAPANESE, 3.0)]), whisper.notes().to_vec())
}

fn edit(file: &Path, change: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    change(&mut value);
    fs::write(file, value.to_string()).unwrap();
}

#[test]
fn merged_split_and_cacheless_decoders_write_the_same() {
    let folder = copy_of("whisper");
    for (is_slow, next_to_go) in [(false, "model_merged"), (false, "with_past_model"), (true, "model")] {
        let (text, notes) = read(SpeechModel::from_folder(&folder));
        assert_eq!((text.as_str(), notes[0].contains("keeps no cache")), (TWO_WINDOWS, is_slow));
        fs::remove_file(folder.path().join(format!("decoder_{next_to_go}.onnx"))).unwrap();
    }
    assert_names(SpeechModel::from_folder(&folder), "decoder_model_merged.onnx is missing");
}

#[test]
fn a_variant_is_found_under_onnx_and_in_an_apps_own_files() {
    let (folder, options) = (copy_of("whisper"), ModelOptions::new());
    fs::create_dir(folder.path().join("onnx")).unwrap();
    for stem in ["encoder_model", "decoder_model_merged"] {
        let [from, to] = [format!("{stem}.onnx"), format!("onnx/{stem}_q4.onnx")].map(|it| folder.path().join(it));
        fs::rename(from, to).unwrap();
    }
    assert_eq!(read(SpeechModel::load(&folder, Some("q4"), &options)).0, TWO_WINDOWS);
    assert_names(SpeechModel::from_folder(&folder), "the variants that are there: q4");
    assert_names(SpeechModel::load(&folder, Some("../x"), &options), "variant must");
    assert_names(SpeechModel::load(&folder, Some("q4"), &options.clone().outputs(["logits"])), "cannot be chosen");
    let open = move |name: &str| fs::read(folder.path().join(name));
    assert_eq!(read(SpeechModel::load_from(open, Some("_q4"), &options)).0, TWO_WINDOWS);
}

#[cfg(unix)]
#[test]
fn a_download_cache_of_links_loads_but_no_link_leads_elsewhere() {
    use std::os::unix::fs::symlink;
    let (blobs, snapshot) = (copy_of("whisper"), tempfile::tempdir().unwrap());
    for file in fs::read_dir(&blobs).unwrap().map(Result::unwrap) {
        symlink(file.path(), snapshot.path().join(file.file_name())).unwrap();
    }
    assert_eq!(read(SpeechModel::from_folder(&snapshot)).0, TWO_WINDOWS);
    fs::remove_file(snapshot.path().join("vocab.json")).unwrap();
    symlink(fixture("whisper/vocab.json"), snapshot.path().join("vocab.json")).unwrap();
    assert_names(SpeechModel::from_folder(&snapshot), "outside the model's folder");
}

#[test]
fn each_missing_or_damaged_file_is_named() {
    let whispers = ["config.json", "generation_config.json", "preprocessor_config.json", "vocab.json"];
    let files = whispers.map(|name| ("whisper", name));
    for (kind, name) in files.into_iter().chain([("whisper", "encoder_model.onnx"), ("ctc", "model.onnx")]) {
        let folder = copy_of(kind);
        fs::write(folder.path().join(name), "[1, 2").unwrap();
        assert_names(SpeechModel::from_folder(&folder), name);
        fs::remove_file(folder.path().join(name)).unwrap();
        assert_names(SpeechModel::from_folder(&folder), &format!("{name} is missing"));
    }
    assert_names(SpeechModel::from_folder(fixture("ctc/model.onnx")), "give the folder");
    assert_eq!(SpeechModel::from_folder(fixture("none")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_file_of_another_model_is_named() {
    for (kind, name, key, value, words) in [
        ("whisper", "config", "model_type", json!("moonshine"), "the kind of model is moonshine"),
        ("whisper", "config", "d_model", json!(384), "where d_model in config.json gives 384"),
        ("whisper", "config", "vocab_size", json!(51865), "where vocab_size in config.json gives 51865"),
        ("whisper", "config", "vocab_size", json!(1u64 << 31), "past the limit"),
        ("whisper", "config", "decoder_attention_heads", json!(0), "at least 1"),
        ("whisper", "preprocessor_config", "feature_size", json!(128), "gives 400 frames of 128 bins"),
        ("whisper", "generation_config", "eos_token_id", json!(259), "vocab.json does not belong"),
        ("whisper", "generation_config", "no_timestamps_token_id", json!(50363), "Whisper's order"),
        ("whisper", "generation_config", "lang_to_id", Value::Null, "\"lang_to_id\""),
        ("whisper", "generation_config", "suppress_tokens", json!([9999]), "suppress_tokens has 9999"),
        ("whisper", "vocab", "Ġother", json!(256), "the token 256 is both"),
        ("whisper", "vocab", "far", json!(1u64 << 40), "past the limit"),
        ("ctc", "vocab", "Z", json!(31), "vocab.json does not belong"),
        ("ctc", "config", "vocab_size", json!(32), "it lacks token 8"),
        ("ctc", "config", "architectures", json!(["Wav2Vec2Model"]), "(Wav2Vec2Model)"),
    ] {
        let folder = copy_of(kind);
        edit(&folder.path().join(format!("{name}.json")), |file| file[key] = value);
        assert_names(SpeechModel::from_folder(&folder), words);
    }
}

#[test]
fn a_tuned_models_own_language_is_kept_and_what_is_not_used_is_said() {
    for (key, value) in [("language", json!("japanese")), ("forced_decoder_ids", json!([[1, 263], [2, null]]))] {
        let folder = copy_of("whisper");
        edit(&folder.path().join("generation_config.json"), |file| {
            file[key] = value;
            file["num_beams"] = json!(5);
        });
        let model = SpeechModel::from_folder(&folder).unwrap();
        let mut whisper = Transcriber::new(&model, &Default::default(), RATE).unwrap();
        assert_eq!(whisper.compute(&tones(&[(HELLO, 3.0)])).unwrap()[0].language.as_deref(), Some("ja"));
        assert_eq!((model.languages(), whisper.notes().len()), (vec!["en", "ja"], 1));
        assert!(whisper.notes()[0].contains("\"num_beams\" is not used"));
    }
}

#[test]
fn a_tokens_number_may_have_a_point() {
    let folder = copy_of("whisper");
    edit(&folder.path().join("vocab.json"), |file| {
        file.as_object_mut().unwrap().values_mut().for_each(|id| *id = json!(id.as_f64()));
    });
    assert_eq!(read(SpeechModel::from_folder(&folder)).0, TWO_WINDOWS);
}
