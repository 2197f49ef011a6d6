//! The calls' declarations, held against the manual and against the released format.

use std::{fmt::Write, fs, path::Path};

use serde_json::Value;

use super::{Declared, calls};

pub(super) fn project_file(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn default_of(argument: &Declared) -> String {
    argument.default.as_ref().map_or("required".into(), Value::to_string)
}

/// A line for each argument's default, and for each value that it has by name.
fn facts(prefix: &str, arguments: &[Declared], lines: &mut Vec<String>) {
    for argument in arguments {
        let name = format!("{prefix} {}", argument.name);
        lines.push(format!("{name} = {}", default_of(argument)));
        lines.extend(
            argument.choices.iter().filter(|choice| choice.is_string()).map(|choice| format!("{name} takes {choice}")),
        );
        facts(&name, &argument.members, lines);
    }
}

/// Lines may be added to the file, and never changed or removed.
#[test]
fn version_1_keeps_its_calls_and_defaults() {
    let mut lines = Vec::new();
    for call in calls::all() {
        lines.push(call.name.to_owned());
        facts(call.name, &(call.arguments)(), &mut lines);
    }
    let path = project_file("tests/fixtures/released/calls-v1.txt");
    let released = fs::read_to_string(&path).unwrap();
    let lost: Vec<_> = released.lines().filter(|line| !lines.iter().any(|kept| kept == line)).collect();
    assert!(lost.is_empty(), "stored recipes rely on {lost:#?}");
    check_or_update(&path, &released, &(lines.join("\n") + "\n"));
}

#[test]
fn the_manual_lists_every_call() {
    let mut table = String::from("| Call | Arguments and defaults |\n|---|---|\n");
    for call in calls::all() {
        let cell = |argument: &Declared| match &argument.default {
            Some(default) => format!("`{}={default}`", argument.name),
            None => format!("**`{}`**", argument.name),
        };
        writeln!(table, "| `{}` | {} |", call.name, (call.arguments)().iter().map(cell).collect::<Vec<_>>().join(" "))
            .unwrap();
    }
    let path = project_file("docs/recipes.md");
    let page = fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_at(page.find("| Call | Arguments").unwrap());
    check_or_update(&path, &page, &format!("{before}{table}{}", &rest[rest.find("\n\n").unwrap() + 1..]));
}

pub(super) fn check_or_update(path: &Path, present: &str, wanted: &str) {
    match std::env::var_os("UPDATE_SNAPSHOTS") {
        Some(_) => fs::write(path, wanted).unwrap(),
        None => assert!(present == wanted, "{path:?} is out of date: run this test with UPDATE_SNAPSHOTS=1"),
    }
}
