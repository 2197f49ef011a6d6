//! Label files as publishers ship them, and as spreadsheets save them again.

use melwright::{ErrorKind, PipelineSettings};

use crate::assert_error;

fn labels(text: &str) -> melwright::Result<Vec<String>> {
    let mut settings = PipelineSettings::default();
    settings.set_labels_from_text(text).map(|()| settings.labels.unwrap())
}

#[test]
fn tables_and_configurations_give_their_names_in_the_order_of_the_classes() {
    for text in [
        "index,mid,display_name\n0,/m/09x0r,Speech\n1,/m/0ytgt,\"Child speech, kid speaking\"\n",
        "\u{feff}\"Index\", MID, Display Name\r\n1,b,\"Child speech, kid speaking\"\r\n\r\n0,a, Speech \r\n,,\r\n",
        "Classes of version 2\n\nindex;mid;display_name;\n0;a;Speech;\n1;b;Child speech, kid speaking;",
        "mid\tdisplay_name\ra\tSpeech\rb\tChild speech, kid speaking",
        "id,label\n0,Speech\n1,\"Child speech, kid speaking\"",
        r#"{"model_type": "ast", "id2label": {"1": "Child speech, kid speaking", "0": "Speech"}}"#,
        "Speech\nChild speech, kid speaking\n",
    ] {
        assert_eq!(labels(text).unwrap(), ["Speech", "Child speech, kid speaking"], "{text}");
    }
}

#[test]
fn classes_are_ordered_as_numbers() {
    let members: Vec<_> = (0..12).rev().map(|class| format!(r#""{class}": "c{class}""#)).collect();
    let read = labels(&format!(r#"{{"id2label": {{{}}}}}"#, members.join(","))).unwrap();
    assert_eq!((read[2].as_str(), read[10].as_str()), ("c2", "c10"));
}

#[test]
fn a_list_stays_a_list_whatever_its_labels_look_like() {
    for text in ["Name, spoken\nDog, barking", "0,a,Speech\n1,b,Music", "{breath}\n\"a\": b", "index\nlabel\nname"] {
        assert_eq!(labels(text).unwrap(), text.lines().collect::<Vec<_>>());
    }
}

#[test]
fn what_would_shift_or_cut_a_label_is_named() {
    for (text, words) in [
        ("index,display_name\n0,a\n2,c", "class 1 has no label"),
        ("index,display_name\n1,a\n2,b", "class 0 has no label"),
        ("index,display_name\n0,a\n0,b", "class 0 has two"),
        ("index,display_name\n0,a\n1,b, c", "line 3: there are more fields"),
        ("index,display_name\n0,a\n1", "line 3: the label is missing"),
        ("index,display_name\n0,a\ntotal,1", "\"total\" is not the number"),
        ("index,mid,display_name\n", "no labels"),
        (r#"{"model_type": "whisper"}"#, "id2label"),
        (r#"{"id2label": {"0": 1}}"#, "not a string"),
        (r#"{"id2label": {"0": "a",}}"#, "not valid JSON"),
    ] {
        assert_error(labels(text), ErrorKind::Invalid, &[words]);
    }
    assert_error(labels(&"a\n".repeat((1 << 20) + 1)), ErrorKind::Limit, &["number of labels"]);
}
