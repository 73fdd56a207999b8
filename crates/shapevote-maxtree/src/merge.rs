//! Grows the tree from its highest level down, by union-find over hills.
//!
//! On noise no branch here could be predicted, so the loops choose by arithmetic instead.

use std::hint::select_unpredictable;

/// Stands for the node of a hill that the threshold has not reached yet. Real nodes count from 1.
const UNBORN: u32 = 0;

pub(crate) struct Merger {
    hills: Vec<Hill>,
    /// Former leaders of this level, whose nodes still need a parent.
    absorbed: Vec<u32>,
    /// Of each node so far; children come before parents.
    parents: Vec<u32>,
}

/// Cache misses are most of the cost, so no rank is kept: a component's first hill leads it.
#[derive(Clone, Copy)]
struct Hill {
    /// The way to the leader of its component.
    next: u32,
    /// At a leader, the component's lowest node so far.
    node: u32,
}

/// The leader of a hill's component. After a shortcut it is nearly always within two steps.
#[inline(always)]
fn find(hills: &mut [Hill], hill: u32) -> usize {
    let mut leader = hills[hills[hill as usize].next as usize].next as usize;
    while hills[leader].next as usize != leader {
        let beyond = hills[hills[leader].next as usize].next;
        hills[leader].next = beyond;
        leader = beyond as usize;
    }
    leader
}

/// Replaces hills by ones nearer their leaders. No step waits for another, so cache misses overlap.
#[inline(always)]
fn shortcut(hills: &mut [Hill], wanted: &mut [u32]) {
    for hill in wanted {
        let next = |hill: u32| hills[hill as usize].next;
        let nearer = next(next(*hill));
        hills[*hill as usize].next = nearer;
        *hill = nearer;
    }
}

impl Merger {
    pub(crate) fn new(hill_count: usize) -> Self {
        let hills = (0..hill_count as u32).map(|next| Hill { next, node: UNBORN }).collect();
        Self { hills, absorbed: Vec::new(), parents: vec![UNBORN] }
    }

    /// Lowers the threshold by one level, given the joins there and the hills of the runs there.
    /// Replaces each run's hill by its node, and gives the number of nodes so far.
    #[inline]
    pub(crate) fn descend(&mut self, joins: &mut [[u32; 2]], runs: &mut [u32]) -> usize {
        self.unite(joins);
        let hills = &mut self.hills[..];
        let first_new = self.parents.len() as u32;
        let mut next = first_new;
        self.parents.resize(self.parents.len() + runs.len(), UNBORN);
        let parents = &mut self.parents[..];
        shortcut(hills, runs);
        for run in runs {
            let leader = &mut hills[find(hills, *run)];
            let is_stale = leader.node < first_new;
            *run = select_unpredictable(is_stale, next, leader.node);
            next += u32::from(is_stale);
            parents[leader.node as usize] = *run;
            leader.node = *run;
        }
        for &hill in &self.absorbed {
            parents[hills[hill as usize].node as usize] = hills[find(hills, hill)].node;
        }
        self.parents.truncate(next as usize);
        next as usize - 1
    }

    #[inline(always)]
    fn unite(&mut self, joins: &mut [[u32; 2]]) {
        let hills = &mut self.hills[..];
        shortcut(hills, joins.as_flattened_mut());
        self.absorbed.resize(joins.len(), 0);
        let (absorbed, mut count) = (&mut self.absorbed[..], 0);
        for &mut [a, b] in joins {
            let (a, b) = (find(hills, a), find(hills, b));
            hills[a.max(b)].next = a.min(b) as u32;
            absorbed[count] = a.max(b) as u32;
            count += usize::from(a != b);
        }
        self.absorbed.truncate(count);
    }

    /// The parents with the root first: node `n` of [`descend`](Self::descend) becomes `count − n`.
    pub(crate) fn into_parents(self) -> Vec<u32> {
        let mut parents = self.parents;
        let count = parents.len() as u32 - 1;
        parents.reverse();
        parents.pop();
        parents.iter_mut().for_each(|parent| *parent = count - *parent);
        parents[0] = 0;
        parents
    }
}
