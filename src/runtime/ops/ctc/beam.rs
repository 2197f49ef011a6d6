//! Prefix beam search, which keeps and drops the same prefixes as TensorFlow's.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    error::{Result, invalid},
    runtime::{graph::Budget, ops::normalize::softmax},
};

const IMPOSSIBLE: f32 = f32::NEG_INFINITY;
/// The empty prefix. As a link to a child or a sibling, it stands for none.
const ROOT: u32 = 0;

/// Log probabilities of a prefix: ending in a blank, ending in its last label, and either.
#[derive(Clone, Copy)]
struct Odds {
    blank: f32,
    label: f32,
    total: f32,
}

const DROPPED: Odds = Odds { blank: IMPOSSIBLE, label: IMPOSSIBLE, total: IMPOSSIBLE };

#[derive(Clone, Copy)]
struct Prefix {
    label: u32,
    parent: u32,
    first_child: u32,
    next_sibling: u32,
    before: Odds,
    now: Odds,
}

impl Prefix {
    /// The odds from which this prefix grows by a label. A repeated one needs a blank between.
    fn toward(&self, label: u32) -> f32 {
        if label == self.label { self.before.blank } else { self.before.total }
    }
}

#[derive(Default)]
pub(super) struct BeamSearch {
    tree: Vec<Prefix>,
    /// The prefixes in the beam, by [`rank_key`], the worst on top.
    beam: BinaryHeap<Reverse<(i32, u32)>>,
    /// Those of the last step, the best first.
    ranked: Vec<Reverse<(i32, u32)>>,
    log_probabilities: Vec<f32>,
    /// The children of one prefix, by label.
    children: Vec<u32>,
}

/// An integer that sorts as the float does.
fn rank_key(total: f32) -> i32 {
    let bits = total.to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

fn log_sum(a: f32, b: f32) -> f32 {
    let (high, low) = if a > b { (a, b) } else { (b, a) };
    if low - high > -24.0 { high + (low - high).exp().ln_1p() } else { high }
}

impl BeamSearch {
    pub(super) fn run<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a [f32]>,
        width: usize,
        budget: &Budget,
    ) -> Result<()> {
        let now = Odds { blank: 0.0, label: IMPOSSIBLE, total: 0.0 };
        self.tree.clear();
        self.tree.push(Prefix {
            label: u32::MAX,
            parent: ROOT,
            first_child: ROOT,
            next_sibling: ROOT,
            before: DROPPED,
            now,
        });
        self.ranked.clear();
        self.ranked.push(Reverse((0, ROOT)));
        for row in rows {
            budget.afford(
                size_of::<Prefix>().saturating_mul(self.tree.len().saturating_add(width.saturating_mul(row.len()))),
            )?;
            self.log_probabilities.resize(row.len(), 0.0);
            self.children.resize(row.len(), ROOT);
            softmax(row, &mut self.log_probabilities, true);
            self.stay();
            (0..self.ranked.len()).for_each(|rank| self.grow(self.ranked[rank].0.1, width));
            self.ranked.clear();
            self.ranked.extend(self.beam.drain());
            self.ranked.sort_unstable();
        }
        Ok(())
    }

    /// Takes each prefix of the beam through a step that adds no label to it.
    fn stay(&mut self) {
        for &Reverse((_, id)) in &self.ranked {
            self.tree[id as usize].before = self.tree[id as usize].now;
        }
        for &Reverse((_, id)) in &self.ranked {
            let Prefix { label, parent, before, mut now, .. } = self.tree[id as usize];
            if id != ROOT {
                let parent = &self.tree[parent as usize];
                let inherited = if parent.now.total > IMPOSSIBLE { parent.toward(label) } else { IMPOSSIBLE };
                now.label = log_sum(now.label, inherited) + self.log_probabilities[label as usize];
            }
            now.blank = before.total + self.log_probabilities[self.log_probabilities.len() - 1];
            now.total = log_sum(now.blank, now.label);
            self.tree[id as usize].now = now;
            self.beam.push(Reverse((rank_key(now.total), id)));
        }
    }

    /// What a prefix has to beat to get into the beam.
    fn threshold(&self, width: usize) -> f32 {
        let worst = self.beam.peek().filter(|_| self.beam.len() >= width);
        worst.map_or(IMPOSSIBLE, |&Reverse((_, id))| self.tree[id as usize].now.total)
    }

    /// Offers the beam each prefix that is one label longer than this one.
    fn grow(&mut self, id: u32, width: usize) {
        let (prefix, mut threshold) = (self.tree[id as usize], self.threshold(width));
        if prefix.before.total <= threshold {
            return;
        }
        self.children.fill(ROOT);
        let mut child = prefix.first_child;
        while child != ROOT {
            self.children[self.tree[child as usize].label as usize] = child;
            child = self.tree[child as usize].next_sibling;
        }
        for label in 0..self.children.len() as u32 - 1 {
            let (mut child, total) =
                (self.children[label as usize], prefix.toward(label) + self.log_probabilities[label as usize]);
            if child != ROOT && self.tree[child as usize].now.total > IMPOSSIBLE {
                continue;
            }
            if total <= threshold || total.is_nan() {
                if child != ROOT {
                    self.tree[child as usize].before = DROPPED;
                }
                continue;
            }
            if child == ROOT {
                child = self.tree.len() as u32;
                let next_sibling = std::mem::replace(&mut self.tree[id as usize].first_child, child);
                self.tree.push(Prefix {
                    label,
                    parent: id,
                    first_child: ROOT,
                    next_sibling,
                    before: DROPPED,
                    now: DROPPED,
                });
            }
            let (entry, full) = (Reverse((rank_key(total), child)), self.beam.len() >= width);
            if !full {
                self.beam.push(entry);
            } else if let Some(mut worst) = self.beam.peek_mut() {
                self.tree[worst.0.1 as usize].now = DROPPED;
                *worst = entry;
            }
            self.tree[child as usize].now = Odds { blank: IMPOSSIBLE, label: total, total };
            threshold = self.threshold(width);
        }
    }

    /// Appends the labels of the path of this rank, and gives its log probability.
    pub(super) fn path(&self, rank: usize, merge_repeated: bool, labels: &mut Vec<i64>) -> Result<f32> {
        let Reverse((_, last)) = *self.ranked.get(rank).ok_or_else(|| invalid!("the beam has only {rank} paths"))?;
        let (start, mut id) = (labels.len(), last);
        while id != ROOT {
            let label = i64::from(self.tree[id as usize].label);
            labels.extend((!merge_repeated || labels[start..].last() != Some(&label)).then_some(label));
            id = self.tree[id as usize].parent;
        }
        labels[start..].reverse();
        Ok(self.tree[last as usize].now.total)
    }
}
