//! Keeps `docs/operators.md` equal to the operator tables.

use std::{collections::BTreeMap, env, fs};

const INTRODUCTION: &str = "# Operators

The operators of each format, by the cargo feature that they need beside the format's own.
[Models](models.md) has the limits on their types and attributes, and `melwright inspect MODEL` checks a file.

This page is made from the tables in `src/runtime/import`, by `UPDATE_DOCS=1 cargo test --lib operator_page`.
";

fn section(title: &str, feature: &str, operators: Vec<(&str, Option<&str>)>) -> String {
    let (count, mut by_feature) = (operators.len(), BTreeMap::<_, Vec<_>>::new());
    for (name, feature) in operators {
        by_feature.entry(feature).or_default().push(format!("`{name}`"));
    }
    let row = |(feature, mut names): (Option<&str>, Vec<String>)| {
        names.sort();
        assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{title} lists an operator twice");
        format!("| {} | {} |\n", feature.map_or("none".into(), |feature| format!("`{feature}`")), names.join(", "))
    };
    let rows: String = by_feature.into_iter().map(row).collect();
    format!(
        "\n## {title}\n\n{count} operators, with the feature `{feature}`.\n\n| Further feature | Operators |\n|---|---|\n{rows}"
    )
}

#[test]
fn the_operator_page_lists_what_the_tables_declare() {
    use super::Format::*;
    let tables = [
        (GraphDef, super::graphdef::operators()),
        (TfLite, super::tflite::operators()),
        (Onnx, super::onnx::operators()),
    ];
    let page = INTRODUCTION.to_owned()
        + &tables.map(|(format, table)| section(format.name(), format.feature(), table)).concat();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/operators.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test --lib operator_page`");
}
