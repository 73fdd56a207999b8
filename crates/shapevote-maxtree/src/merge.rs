//! Grows the tree from its highest level down, by union-find over hills.
//!
//! On noise no branch here could be predicted, so the loops choose by arithmetic instead.

use std::hint::select_unpredictable;

/// Stands for the node of a hill that the threshold has not reached yet. Real nodes count from 1.
const UNBORN: u32 = 0;

pub(crate) struct Merger {
    /// Each hill's way to the leader of its component.
    leaders: Vec<u32>,
    /// Meaningful at leaders only.
    components: Vec<Component>,
    /// Former leaders of this level, whose nodes still need a parent.
    absorbed: Vec<u32>,
    /// Of each node so far; children come before parents.
    parents: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Component {
    hills: u32,
    /// Its lowest node so far.
    node: u32,
}

/// The leader of a hill's component. Nearly always it is within three steps.
#[inline(always)]
fn find(leaders: &mut [u32], hill: u32) -> usize {
    let next = leaders[hill as usize] as usize;
    let mut leader = leaders[leaders[next] as usize];
    while leaders[leader as usize] != leader {
        leader = leaders[leader as usize];
    }
    leaders[next] = leader;
    leaders[hill as usize] = leader;
    leader as usize
}

impl Merger {
    pub(crate) fn new(hill_count: usize) -> Self {
        Self {
            leaders: (0..hill_count as u32).collect(),
            components: vec![Component { hills: 1, node: UNBORN }; hill_count],
            absorbed: Vec::new(),
            parents: vec![UNBORN],
        }
    }

    /// Lowers the threshold by one level, given the joins there and the hills of the runs there.
    /// Replaces each run's hill by its node, and gives the number of nodes so far.
    #[inline]
    pub(crate) fn descend(&mut self, joins: &[[u32; 2]], runs: &mut [u32]) -> usize {
        self.unite(joins);
        let (leaders, components) = (&mut self.leaders[..], &mut self.components[..]);
        let first_new = self.parents.len() as u32;
        let mut next = first_new;
        self.parents.resize(self.parents.len() + runs.len(), UNBORN);
        let parents = &mut self.parents[..];
        for run in runs {
            let component = &mut components[find(leaders, *run)];
            let is_stale = component.node < first_new;
            *run = select_unpredictable(is_stale, next, component.node);
            next += u32::from(is_stale);
            parents[component.node as usize] = *run;
            component.node = *run;
        }
        for &hill in &self.absorbed {
            parents[components[hill as usize].node as usize] = components[find(leaders, hill)].node;
        }
        self.parents.truncate(next as usize);
        next as usize - 1
    }

    #[inline(always)]
    fn unite(&mut self, joins: &[[u32; 2]]) {
        let (leaders, components) = (&mut self.leaders[..], &mut self.components[..]);
        self.absorbed.resize(joins.len(), 0);
        let mut count = 0;
        for &[a, b] in joins {
            let (a, b) = (find(leaders, a), find(leaders, b));
            let (hills_a, hills_b) = (components[a].hills, components[b].hills);
            let larger = select_unpredictable(hills_a < hills_b, b, a);
            let smaller = a ^ b ^ larger;
            leaders[smaller] = larger as u32;
            components[larger].hills = hills_a + select_unpredictable(a == b, 0, hills_b);
            self.absorbed[count] = smaller as u32;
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
