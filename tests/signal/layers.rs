//! The folders depend on each other only as `docs/architecture.md` lists them.

use std::{fs, path::Path};

use crate::in_project;

const WINGS: [&str; 3] = ["signal", "runtime", "jobs"];

/// The source of a folder without comments and unit tests, which may use the public API.
fn code(folder: &Path) -> String {
    let of_entry = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => code(&path),
        path if path.ends_with("tests.rs") => String::new(),
        path => {
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, " "]).collect()
        }
    };
    fs::read_dir(folder).unwrap().map(of_entry).collect()
}

/// The paths that `text` begins with, each as its names, with braces multiplied out. Also gives the text after them.
fn paths(text: &str) -> (Vec<Vec<&str>>, &str) {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        let mut all = Vec::new();
        while !rest.trim_start().starts_with('}') {
            let (found, after) = paths(rest);
            all.extend(found);
            // What lies between is a new name, as in `Select as _`.
            rest = after[after.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return (all, &rest.trim_start()[1..]);
    }
    let end = text.find(|sign: char| !sign.is_alphanumeric() && sign != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let Some(rest) = rest.strip_prefix("::") else { return (vec![vec![name]], rest) };
    let (tails, rest) = paths(rest);
    (tails.into_iter().map(|tail| [vec![name], tail].concat()).collect(), rest)
}

/// Whether code in the last of `folders` may use a path from the crate's root.
fn is_allowed(path: &[&str], folders: &[&str]) -> bool {
    let wing_of = |folder: &str| folder.split('/').next().unwrap().to_owned();
    let own_wing = wing_of(folders.last().unwrap());
    let names_recipes = path.iter().any(|name| name.starts_with("Recipe") || *name == "calls");
    match path {
        ["error" | "json" | "limits", ..] => true,
        _ if own_wing == "runtime" && names_recipes => false,
        [wing, folder, ..] if *wing == own_wing && WINGS.contains(wing) => {
            folders.contains(&&*format!("{wing}/{folder}"))
        }
        [first, ..] => folders.iter().any(|folder| wing_of(folder) == *first),
        [] => false,
    }
}

fn folders_in(path: &str) -> Vec<String> {
    let entries = fs::read_dir(in_project(path)).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap()).collect()
}

#[test]
fn each_folder_uses_only_those_above_it() {
    let page = fs::read_to_string(in_project("docs/architecture.md")).unwrap();
    let listed = page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("/` |")?.0));
    let folders: Vec<_> =
        listed.filter(|folder| WINGS.iter().chain(&["simd", "bench"]).any(|top| folder.starts_with(top))).collect();
    let in_wings: usize = WINGS.iter().map(|wing| folders_in(&format!("src/{wing}")).len()).sum();
    let beside_wings = folders_in("src").len() - WINGS.len();
    assert_eq!(folders.len() + 1, in_wings + beside_wings, "the page lists every folder, and the command");
    for (index, folder) in folders.iter().enumerate() {
        let code = code(&in_project(&format!("src/{folder}")));
        // A macro that other wings use has to name what its wing exports.
        let code = code.replace("$crate::signal::", "");
        let used: Vec<_> = code.split("crate::").skip(1).flat_map(|rest| paths(rest).0).collect();
        assert!(!used.is_empty(), "{folder} was not read");
        for path in used {
            assert!(is_allowed(&path, &folders[..=index]), "{folder} uses crate::{}", path.join("::"));
        }
    }
}

/// No circle can form between these folders, and another language's edge can stand on `logic` alone.
#[test]
fn the_edges_of_the_bindings_stand_on_their_logic() {
    let may_use: [(&str, &[&str]); 4] =
        [("logic", &[]), ("kotlin", &["logic"]), ("exported", &["logic", "kotlin"]), ("jni", &["logic", "kotlin"])];
    let entries = fs::read_dir(in_project("bindings/src")).unwrap().count();
    assert_eq!(entries, may_use.len() + 1, "only lib.rs lies beside these folders");
    for (folder, allowed) in may_use {
        let code = code(&in_project(&format!("bindings/src/{folder}")));
        assert!(!code.contains("super::super"), "{folder} reaches out of itself");
        for path in code.split("crate::").skip(1).flat_map(|rest| paths(rest).0) {
            assert!(path[0] == folder || allowed.contains(&path[0]), "{folder} uses crate::{}", path.join("::"));
        }
    }
    let logic = code(&in_project("bindings/src/logic"));
    assert!(!logic.contains("uniffi") && !logic.contains("jni"), "the logic names an edge");
}

#[test]
fn the_rule_refuses_what_it_should() {
    let folders = ["signal/dsp", "runtime/graph", "runtime/ops"];
    let verdicts = |text| paths(text).0.iter().map(|path| is_allowed(path, &folders)).collect::<Vec<_>>();
    assert_eq!(verdicts("{error::Result, signal::Stage, runtime::{graph::{Node as _, Graph}}};"), [true; 4]);
    assert_eq!(
        verdicts("{Result, Model, runtime::{Model, model::Model}, jobs::Pipeline, signal::Recipe};"),
        [false; 6]
    );
}
