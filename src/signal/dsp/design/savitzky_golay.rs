//! Derivative filters from least-squares polynomials.

/// `[width, width]`: row `p` gives the derivative, at place `p` of a window, of the polynomial that fits the window.
pub(crate) fn derivative_taps(width: usize, degree: usize, order: usize, spacing: f64) -> Vec<f32> {
    // Places scaled to [-1, 1] and an orthonormal basis over them keep the fit well conditioned.
    let half = (width / 2) as f64;
    let places: Vec<f64> = (0..width).map(|place| place as f64 / half - 1.0).collect();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // Each polynomial as its values at the places, followed by its derivative's.
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for power in 0..=degree {
        let falling: f64 = (0..order).map(|step| power as f64 - step as f64).product();
        let values = places.iter().map(|x| x.powi(power as i32));
        let slopes = places.iter().map(|x| falling * x.powi(power.saturating_sub(order) as i32));
        let mut polynomial: Vec<f64> = values.chain(slopes).collect();
        for earlier in &basis {
            let overlap = dot(&polynomial[..width], earlier);
            polynomial.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= overlap * earlier);
        }
        let norm = dot(&polynomial[..width], &polynomial).sqrt();
        basis.push(polynomial.into_iter().map(|value| value / norm).collect());
    }
    let unit = (half * spacing).powi(order as i32);
    let tap = |at: usize| basis.iter().map(|basis| basis[width + at / width] * basis[at % width]).sum::<f64>() / unit;
    (0..width * width).map(|at| tap(at) as f32).collect()
}
