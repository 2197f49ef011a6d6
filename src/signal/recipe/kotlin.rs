//! Generates Kotlin's builders from the calls' declarations.
//!
//! Each module of `calls` is a Kotlin object in a file of its own. The stretch between two marks is generated, and the
//! rest of the file holds the few kinds of value that Rust reads by hand too.

use std::fs;

use serde_json::Value;

use super::{
    Argument, Declared,
    argument::Described,
    calls::{self, librosa::WindowName},
    declare::Call,
    snapshots::{check_or_update, project_file},
};

const FOLDER: &str = "bindings/kotlin/src/main/kotlin/melwright/calls";
const START: &str = "    // Generated from src/signal/recipe/calls by `UPDATE_SNAPSHOTS=1 cargo test --lib kotlin`.\n";
const END: &str = "    // The end of what is generated.\n";
const LINE_LENGTH: usize = 120;
const INDENT: &str = "    ";
/// The released classes of this object inherit the setters that they have in common.
const WITH_COMMON_BASE: &str = "Kaldi";

#[test]
fn kotlin_has_the_builders_that_rust_declares() {
    let mut objects: Vec<_> = calls::all().map(|call| object_of(&(call.described)())).collect();
    objects.dedup();
    for object in objects {
        let path = project_file(&format!("{FOLDER}/{object}.kt"));
        let present = fs::read_to_string(&path).unwrap();
        let (before, after) = (present.split_once(START).unwrap().0, present.split_once(END).unwrap().1);
        let members: Vec<_> = members_of(&object).iter().map(|member| indented(member)).collect();
        check_or_update(&path, &present, &format!("{before}{START}\n{}\n{END}{after}", members.join("\n")));
    }
}

/// The classes of an object's calls, and then the types of their arguments.
fn members_of(object: &str) -> Vec<String> {
    let own: Vec<_> = calls::all().filter(|call| object_of(&(call.described)()) == object).collect();
    let is_in_every_call =
        |argument: &Declared| own.iter().all(|call| (call.arguments)().iter().any(|other| other.name == argument.name));
    let is_inherited = |argument: &Declared| object == WITH_COMMON_BASE && is_in_every_call(argument);
    let mut members: Vec<_> = own.iter().map(|call| call_class(call, &is_inherited)).collect();
    if object == WITH_COMMON_BASE {
        let header =
            "abstract class Options<Self : Options<Self>> internal constructor(call: String) : Step<Self>(call)";
        let setters = (own[0].arguments)().into_iter().filter(is_inherited).flat_map(|it| setters(&it, object, "Self"));
        members.push(class("The arguments that all these calls have.", header, setters.collect()));
    }
    let values = value_types().into_iter().filter(|value| object_of(value) == object);
    members
        .extend(values.map(|value| if value.variants.is_empty() { options_class(&value) } else { enum_class(&value) }));
    members
}

/// The declared types of all arguments, each once, but for those that are calls themselves.
fn value_types() -> Vec<Described> {
    let arguments = calls::all().flat_map(|call| (call.arguments)()).map(|argument| argument.described);
    let mut found: Vec<Described> = Vec::new();
    // A window's name is reached only through a type that is read by hand.
    for value in arguments.chain([WindowName::described()]) {
        let is_declared = !value.variants.is_empty() || !(value.members)().is_empty();
        let is_call = calls::all().any(|call| (call.described)().path == value.path);
        if is_declared && !is_call && found.iter().all(|known| known.path != value.path) {
            found.push(value);
        }
    }
    found
}

fn call_class(call: &Call, is_inherited: &dyn Fn(&Declared) -> bool) -> String {
    let described = (call.described)();
    let (object, name) = (object_of(&described), name_of(&described));
    let (required, optional): (Vec<_>, Vec<_>) = (call.arguments)().into_iter().partition(|it| it.default.is_none());
    let names: Vec<_> = required.iter().map(|argument| kotlin_name(argument.name)).collect();
    let types: Vec<_> = required.iter().map(|argument| kotlin_types(&argument.described, &object)).collect();
    let parameters = |type_of: &dyn Fn(usize) -> String| {
        names.iter().enumerate().map(|(at, name)| format!("{name}: {}", type_of(at))).collect::<Vec<_>>().join(", ")
    };
    let mut members = Vec::new();
    let constructor = match types.iter().map(Vec::len).max() {
        None => String::new(),
        Some(1) => format!("({})", parameters(&|at| types[at][0].clone())),
        Some(forms) => {
            let arguments = names.iter().map(|name| format!("{name} as Any")).collect::<Vec<_>>().join(", ");
            let form = |form: usize| {
                format!("constructor({}) : this({arguments})\n", parameters(&|at| types[at][form].clone()))
            };
            members.extend((0..forms).map(form));
            format!(" private constructor({})", parameters(&|_| "Any".into()))
        }
    };
    members.extend(optional.iter().filter(|it| !is_inherited(it)).flat_map(|it| setters(it, &object, name)));
    let base = if object == WITH_COMMON_BASE { "Options" } else { "Step" };
    let pairs: String = required.iter().zip(&names).map(|(it, name)| format!(", \"{}\" to {name}", it.name)).collect();
    let (declared, inherited) =
        (format!("class {name}{constructor} :"), format!("{base}<{name}>(\"{}\"{pairs})", call.name));
    let fits = INDENT.len() + declared.len() + inherited.len() + "  {".len() <= LINE_LENGTH;
    let gap = if fits { " ".into() } else { format!("\n{INDENT}") };
    class(described.doc, &format!("{declared}{gap}{inherited}"), members)
}

fn options_class(value: &Described) -> String {
    let (object, name) = (object_of(value), name_of(value));
    let setters = (value.members)().iter().flat_map(|argument| setters(argument, &object, name)).collect();
    class(value.doc, &format!("class {name} : Arguments<{name}>()"), setters)
}

fn enum_class(value: &Described) -> String {
    let base = if value.path == WindowName::described().path { "Window" } else { "Choice" };
    let entries = value.variants.iter().map(|(name, json)| format!("{}(\"{json}\"),\n", constant_name(name))).collect();
    class(value.doc, &format!("enum class {}(override val json: String) : {base}", name_of(value)), vec![entries])
}

/// One for each type that Kotlin can give the argument as.
fn setters(argument: &Declared, object: &str, class: &str) -> Vec<String> {
    let (key, name, default) = (argument.name, kotlin_name(argument.name), argument.default.as_ref().unwrap());
    let variant = argument.described.variants.iter().find(|(_, json)| default == json);
    let default = variant.map_or_else(|| Value::to_string(default), |(name, _)| constant_name(name));
    let setter = |value_type: String| {
        let (declared, body) =
            (format!("fun {name}(value: {value_type}): {class} ="), format!("set(\"{key}\", value)"));
        let fits = 2 * INDENT.len() + declared.len() + 1 + body.len() <= LINE_LENGTH;
        let gap = if fits { " ".into() } else { format!("\n{INDENT}") };
        format!("/** `{key}`: by default `{default}`. */\n{declared}{gap}{body}\n")
    };
    kotlin_types(&argument.described, object).into_iter().map(setter).collect()
}

/// How the type is written within `object`. Most have one form.
fn kotlin_types(value: &Described, object: &str) -> Vec<String> {
    let innermost = name_of(value);
    let forms: &[&str] = match (value.path.matches("Vec<").count(), innermost) {
        (0, "bool") => &["Boolean"],
        (0, "usize" | "u32" | "i64") => &["Int"],
        (0, "f32" | "f64") => &["Double"],
        (1, "f32") => &["FloatArray"],
        (2, "f32" | "f64") => &["Array<FloatArray>"],
        (2, "Step") => &["List<List<Step<*>>>"],
        (0, "PerBin") => &["Double", "FloatArray"],
        (0, "Reference") => &["Double", "Reference"],
        (0, _) if object_of(value) == object => &[innermost],
        (0, _) => &[&format!("{}.{innermost}", object_of(value))],
        _ => panic!("Kotlin has no type for {}", value.path),
    };
    // With a second form, a plain `null` would be ambiguous.
    if value.nullable { vec![format!("{}?", forms[0])] } else { forms.iter().map(|form| (*form).to_owned()).collect() }
}

fn class(doc: &str, header: &str, members: Vec<String>) -> String {
    let body = if members.is_empty() { String::new() } else { format!(" {{\n{}}}", indented(&members.join("\n"))) };
    format!("{}{header}{body}\n", comment(doc))
}

/// A Rust doc comment as KDoc, one level in.
fn comment(doc: &str) -> String {
    let doc = doc.replace("`None`", "null");
    let words: Vec<_> = doc.split_whitespace().collect();
    let one_line = format!("/** {} */", words.join(" "));
    if INDENT.len() + one_line.len() <= LINE_LENGTH {
        return one_line + "\n";
    }
    let mut lines = vec![" *".to_owned()];
    for word in words {
        match lines.last_mut().filter(|line| INDENT.len() + line.len() + 1 + word.len() <= LINE_LENGTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!(" * {word}")),
        }
    }
    format!("/**\n{}\n */\n", lines.join("\n"))
}

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("{INDENT}{line}\n") }).collect()
}

/// The Kotlin object for the module that declares a type.
fn object_of(value: &Described) -> String {
    let module = value.path.split("::").skip_while(|name| *name != "calls").nth(1);
    module.unwrap_or_else(|| panic!("{} is not a type of `calls`", value.path)).split('_').map(capitalized).collect()
}

/// Without its module, and without any `Vec` around it.
fn name_of(value: &Described) -> &'static str {
    value.path.trim_end_matches('>').rsplit([':', '<']).next().unwrap()
}

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// `n_fft` is `nFft`. As in Rust, `ref` is spelled out.
fn kotlin_name(key: &str) -> String {
    let name: String = (if key == "ref" { "reference" } else { key }).split('_').map(capitalized).collect();
    name[..1].to_lowercase() + &name[1..]
}

/// `LinearRamp` is `LINEAR_RAMP`.
fn constant_name(variant: &str) -> String {
    let letter = |(at, letter): (usize, char)| {
        (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain(letter.to_uppercase())
    };
    variant.chars().enumerate().flat_map(letter).collect()
}
