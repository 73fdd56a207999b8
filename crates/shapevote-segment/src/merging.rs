//! Agglomerative clustering of a graph by average linkage. A seam that leaks in one place still
//! parts two objects, as its whole length is weighed.

/// The boundary between two clusters.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) ends: [u32; 2],
    /// Summed over the `count` links between their nodes.
    pub(crate) cost: f32,
    pub(crate) count: f32,
}

pub(crate) struct Clusters {
    /// A cluster is named by one of its nodes, which is its own parent.
    parents: Vec<u32>,
    sizes: Vec<u32>,
    /// Between clusters, one for each pair that touches.
    links: Vec<Link>,
}

impl Clusters {
    pub(crate) fn new(nodes: usize, links: Vec<Link>) -> Self {
        Self { parents: (0..nodes as u32).collect(), sizes: vec![1; nodes], links }
    }

    /// Merges the clusters whose link has a `rank`, the lowest first. It is given the link and the
    /// size of the smaller end.
    ///
    /// In each round, every cluster may join its best neighbour if that is no smaller, so the links
    /// shrink geometrically, and it takes O(n log n) time in all.
    pub(crate) fn merge(&mut self, rank: impl Fn(&Link, u32) -> Option<f32>) {
        let mut best = vec![(f32::MAX, 0); self.parents.len()];
        let mut has_grown = vec![false; self.parents.len()];
        loop {
            let mut joining = Vec::new();
            for link in &self.links {
                let [a, b] = link.ends.map(|end| (self.sizes[end as usize], end));
                let (small, large) = (a.min(b), a.max(b));
                let Some(rank) = rank(link, small.0) else { continue };
                for (own, other) in [(a.1, b.1), (b.1, a.1)] {
                    let held = &mut best[own as usize];
                    *held = if rank < held.0 { (rank, other) } else { *held };
                }
                joining.push((rank, small.1, large.1));
            }
            let ends: Vec<_> =
                joining.iter().flat_map(|&(_, small, large)| [small, large]).collect();
            joining.retain(|&(_, small, large)| best[small as usize].1 == large);
            if joining.is_empty() {
                return;
            }
            joining.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            for &(_, small, large) in &joining {
                if !has_grown[small as usize] && self.parents[large as usize] == large {
                    self.parents[small as usize] = large;
                    self.sizes[large as usize] += self.sizes[small as usize];
                    has_grown[large as usize] = true;
                }
            }
            for end in ends {
                (best[end as usize].0, has_grown[end as usize]) = (f32::MAX, false);
            }
            self.gather_links();
        }
    }

    /// Merges the clusters of each pair of nodes.
    pub(crate) fn join(&mut self, pairs: Vec<[u32; 2]>) {
        for nodes in pairs {
            let [a, b] = nodes.map(|node| self.cluster(node) as usize);
            let (small, large) = if self.sizes[a] < self.sizes[b] { (a, b) } else { (b, a) };
            if a != b {
                self.parents[small] = large as u32;
                self.sizes[large] += self.sizes[small];
            }
        }
        self.gather_links();
    }

    /// Each cluster and its nodes, all ascending.
    pub(crate) fn groups(&self) -> Vec<(u32, Vec<u32>)> {
        let mut groups = vec![Vec::new(); self.parents.len()];
        (0..groups.len() as u32).for_each(|node| groups[self.cluster(node) as usize].push(node));
        (0..).zip(groups).filter(|(_, nodes)| !nodes.is_empty()).collect()
    }

    fn gather_links(&mut self) {
        let mut links = std::mem::take(&mut self.links);
        links.retain_mut(|link| {
            let [a, b] = link.ends.map(|end| self.cluster(end));
            link.ends = [a.min(b), a.max(b)];
            a != b
        });
        self.links = links;
        self.links.sort_by_key(|link| u64::from(link.ends[0]) << 32 | u64::from(link.ends[1]));
        self.links.dedup_by(|next, kept| {
            let is_same = next.ends == kept.ends;
            if is_same {
                (kept.cost, kept.count) = (kept.cost + next.cost, kept.count + next.count);
            }
            is_same
        });
    }

    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }

    /// The smaller always joins the larger, so the path is short.
    pub(crate) fn cluster(&self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            node = self.parents[node as usize];
        }
        node
    }
}
