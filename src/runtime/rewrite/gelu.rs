//! Recognises GELU, `x * (1 + erf(x / √2)) / 2`, and its form with tanh, however their factors are grouped.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::{Editor, patterns::either_way};
use crate::runtime::{
    graph::{Node, ValueId},
    ops::{binary::Binary, unary::Unary},
};

/// The coefficients of 1, x, x² and x³.
type Cubic = [f64; 4];

const TANH_SLOPE: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
const FORMS: [(Unary, Cubic, Unary); 2] = [
    (Unary::Erf, [0.0, FRAC_1_SQRT_2, 0.0, 0.0], Unary::Gelu),
    (Unary::Tanh, [0.0, TANH_SLOPE, 0.0, TANH_SLOPE * 0.044_715], Unary::GeluTanh),
];

/// The same but for the rounding of floats.
fn is_close(found: f64, wanted: f64) -> bool {
    (found - wanted).abs() <= 3e-7 * wanted.abs()
}

pub(super) fn fuse(editor: &mut Editor, node: &Node) -> Option<Vec<ValueId>> {
    let (mut coefficient, mut factors) = (1.0, Vec::new());
    collect_factors(editor, node, &mut coefficient, &mut factors, 0)?;
    let factors = <[ValueId; 2]>::try_from(factors).ok().filter(|_| is_close(coefficient, 0.5))?;
    let (x, gelu) = either_way(factors, |x, gate| {
        let sum = editor.binary(gate, Binary::Add)?;
        let curve = either_way(sum, |curve, one| (editor.number(one, x)? == 1.0).then_some(curve))?;
        FORMS.iter().find_map(|&(function, wanted, gelu)| {
            let found = cubic(editor, editor.unary(curve, function)?, x, 0)?;
            found.into_iter().zip(wanted).all(|(found, wanted)| is_close(found, wanted)).then_some((x, gelu))
        })
    })?;
    editor.name_operator("Gelu");
    Some(vec![editor.add(gelu, &[x])])
}

/// Multiplies out a product, through the products that nothing else uses.
fn collect_factors(
    editor: &Editor,
    node: &Node,
    coefficient: &mut f64,
    factors: &mut Vec<ValueId>,
    depth: usize,
) -> Option<()> {
    let [a, b] = [node.input(0), node.input(1)];
    let terms = match node.op()? {
        Binary::Mul => vec![(a, b), (b, a)],
        Binary::Div => {
            *coefficient /= f64::from(editor.number(b, a)?);
            vec![(a, b)]
        }
        _ => return None,
    };
    for (term, other) in terms {
        let inner = editor
            .sole_producer(term)
            .filter(|inner| depth < 2 && matches!(inner.op(), Some(Binary::Mul | Binary::Div)));
        match (editor.number(term, other), inner) {
            (Some(number), _) => *coefficient *= f64::from(number),
            (_, Some(inner)) => collect_factors(editor, &inner, coefficient, factors, depth + 1)?,
            _ => factors.push(term),
        }
    }
    Some(())
}

/// A value as a polynomial of `x`.
fn cubic(editor: &Editor, id: ValueId, x: ValueId, depth: usize) -> Option<Cubic> {
    if id == x {
        return Some([0.0, 1.0, 0.0, 0.0]);
    } else if let Some(number) = editor.number(id, x) {
        return Some([number.into(), 0.0, 0.0, 0.0]);
    }
    let node = editor.producer(id).filter(|_| depth < 6)?;
    let operand = |index: usize| cubic(editor, node.input(index), x, depth + 1);
    if matches!(node.op(), Some(Unary::Square)) {
        return product(operand(0)?, operand(0)?);
    }
    match node.op()? {
        Binary::Add => operand(0).zip(operand(1)).map(|(a, b)| std::array::from_fn(|power| a[power] + b[power])),
        Binary::Mul => product(operand(0)?, operand(1)?),
        Binary::Div => operand(0).zip(editor.number(node.input(1), x)).map(|(a, by)| a.map(|it| it / f64::from(by))),
        Binary::Pow if editor.number(node.input(1), x)? == 3.0 => {
            product(product(operand(0)?, operand(0)?)?, operand(0)?)
        }
        _ => None,
    }
}

fn product(a: Cubic, b: Cubic) -> Option<Cubic> {
    let mut all = [0.0; 7];
    for (power, coefficient) in a.into_iter().enumerate() {
        all[power..].iter_mut().zip(b).for_each(|(sum, other)| *sum += coefficient * other);
    }
    all.first_chunk().copied().filter(|_| all[4..] == [0.0; 3])
}
