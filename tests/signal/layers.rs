//! The folders depend on each other only as `docs/architecture.md` lists them.

use std::{fs, path::Path};

use crate::in_project;

/// The source of a folder without comments and unit tests, which may use the public API.
fn code(folder: &Path) -> String {
    let of_entry = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => code(&path),
        path if path.ends_with("tests.rs") => String::new(),
        path => {
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            lines.filter(|line| !line.trim_start().starts_with("//")).collect()
        }
    };
    fs::read_dir(folder).unwrap().map(of_entry).collect()
}

/// The first names of the paths that start at the crate's root.
fn used_modules(code: &str) -> Vec<&str> {
    let word = |text: &'_ str| text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let mut used = Vec::new();
    for rest in code.split("crate::").skip(1) {
        used.push(&rest[..word(rest)]);
        let mut depth = 0;
        for (at, sign) in rest.match_indices(['{', '}', ',']).take_while(|_| rest.starts_with('{')) {
            depth += i32::from(sign == "{") - i32::from(sign == "}");
            let next = rest[at + 1..].trim_start();
            match depth {
                0 => break,
                1 if sign != "}" => used.push(&next[..word(next)]),
                _ => {}
            }
        }
    }
    used
}

#[test]
fn each_folder_uses_only_those_above_it() {
    let page = fs::read_to_string(in_project("docs/architecture.md")).unwrap();
    let listed = page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("/` |")?.0));
    let folders: Vec<_> = listed.filter(|folder| !folder.contains('/')).collect();
    let present = fs::read_dir(in_project("src")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.len() + 1, present.count(), "the page lists every folder, and the command");
    let place = |name: &str| folders.iter().position(|folder| *folder == name);
    for (index, folder) in folders.iter().enumerate() {
        let code = code(&in_project(&format!("src/{folder}")));
        let used = used_modules(&code);
        assert!(!used.is_empty(), "{folder} was not read");
        for module in used {
            assert!(place(module) <= Some(index), "{folder} uses {module}");
            let is_executor = (place("graph")..=place("model")).contains(&Some(index));
            assert!(!(is_executor && ["recipe", "Recipe"].contains(&module)), "{folder} uses recipes");
        }
    }
}
