//! The maximum similarity common subtree of Torsello, Hidović-Rowe and Pelillo (2005).

use crate::costs::{LARGEST_SAFE, check_size};
use crate::optimal::Solver;
use crate::{Cost, Error, Goal, Matching, Tree};

/// Pairs the nodes of a connected part of each tree, parents with parents, so that the total
/// similarity is the greatest possible.
///
/// `similarities` has a row for each node of `first` and a column for each node of `second`. The
/// topmost pair holds a root, of either tree; with no negative similarity, no other does better.
/// Each pair of subtrees is solved once: memory is 8 bytes a pair, and time is the same times the
/// number of children at worst.
///
/// Fails if the size is wrong or over [`MAX_ENTRIES`](crate::MAX_ENTRIES), or if a similarity is
/// negative or not finite.
///
/// ```
/// use shapevote_matching::{Tree, match_trees};
///
/// let fork = Tree::from_parents(&[0, 0, 0])?;
/// let fork_on_a_stem = Tree::from_parents(&[0, 0, 1, 1])?;
/// let found = match_trees(&fork, &fork_on_a_stem, &[1.0; 3 * 4])?;
/// assert_eq!((found.pairs[0], found.total), ((0, 1), 3.0));
/// # Ok::<(), shapevote_matching::Error>(())
/// ```
pub fn match_trees<T: Cost>(
    first: &Tree,
    second: &Tree,
    similarities: &[T],
) -> Result<Matching, Error> {
    let columns = second.node_count();
    check_size(similarities.len(), [first.node_count(), columns])?;
    let totals = similarities.iter().map(|&similarity| similarity.into()).collect();
    let mut table = Table::new(first, second, totals)?;
    table.fill()?;
    Ok(Matching::new(table.trace(table.best_anchor())?, similarities, columns))
}

struct Table<'a> {
    first: &'a Tree,
    second: &'a Tree,
    /// For each pair of nodes, the best total of a matching that has it as its topmost pair.
    totals: Vec<f64>,
    solver: Solver,
    among_children: Vec<f64>,
    child_pairs: Vec<(usize, usize)>,
}

impl<'a> Table<'a> {
    fn new(first: &'a Tree, second: &'a Tree, totals: Vec<f64>) -> Result<Self, Error> {
        let is_valid = |value: &f64| (0.0..=LARGEST_SAFE).contains(value);
        if let Some(at) = totals.iter().position(|value| !is_valid(value)) {
            let (row, column) = (at / second.node_count(), at % second.node_count());
            return Err(Error::InvalidSimilarity { row, column, value: totals[at] });
        }
        let (solver, among_children, child_pairs) = Default::default();
        Ok(Self { first, second, totals, solver, among_children, child_pairs })
    }

    fn row(&self, node: usize) -> &[f64] {
        &self.totals[node * self.second.node_count()..][..self.second.node_count()]
    }

    /// Adds to each similarity the best total among the two nodes' children.
    fn fill(&mut self) -> Result<(), Error> {
        let (first, second) = (self.first, self.second);
        let columns = second.node_count();
        let nodes = || (0..columns).map(|node| (node, second.children(node)));
        let links: Vec<_> = nodes()
            .filter(|(_, children)| children.len() == 1)
            .map(|(node, children)| (node, children[0] as usize))
            .collect();
        let forks: Vec<_> = nodes().filter(|(_, children)| children.len() > 1).collect();
        let mut best_child = vec![0.0; columns];

        for node in first.top_down().iter().rev().map(|&node| node as usize) {
            let [eldest, siblings @ ..] = first.children(node) else { continue };
            best_child.copy_from_slice(self.row(*eldest as usize));
            for &sibling in siblings {
                for (best, &total) in best_child.iter_mut().zip(self.row(sibling as usize)) {
                    *best = larger(*best, total);
                }
            }
            // Where either node has one child, the assignment is a plain maximum.
            let row = &mut self.totals[node * columns..][..columns];
            for &(link, child) in &links {
                row[link] += best_child[child];
            }
            for &(fork, children) in &forks {
                self.totals[node * columns + fork] += match (siblings, children) {
                    ([], _) => children.iter().map(|&c| best_child[c as usize]).fold(0.0, larger),
                    ([sibling], _) => {
                        let rows = [eldest, sibling].map(|&child| self.row(child as usize));
                        best_two(children.iter().map(|&c| rows.map(|row| row[c as usize])))
                    }
                    (_, &[left, right]) => best_two(first.children(node).iter().map(|&child| {
                        [left, right].map(|column| self.row(child as usize)[column as usize])
                    })),
                    _ => self.assign_children(node, fork)?,
                };
            }
        }
        Ok(())
    }

    /// The best total among the children of two nodes; leaves their ranks in `child_pairs`.
    fn assign_children(&mut self, node: usize, other: usize) -> Result<f64, Error> {
        let (rows, columns) = (self.first.children(node), self.second.children(other));
        self.child_pairs.clear();
        self.among_children.clear();
        for &child in rows {
            let totals = &self.totals[child as usize * self.second.node_count()..];
            self.among_children.extend(columns.iter().map(|&column| totals[column as usize]));
        }
        if !self.among_children.is_empty() {
            let size = [rows.len(), columns.len()];
            self.solver.solve(&self.among_children, size, Goal::Maximise, &mut self.child_pairs)?;
        }
        let total = |&(row, column)| self.among_children[row * columns.len() + column];
        Ok(self.child_pairs.iter().map(total).sum())
    }

    fn best_anchor(&self) -> (usize, usize) {
        let roots = (self.first.root(), self.second.root());
        let in_second = (0..self.second.node_count()).map(|anchor| (roots.0, anchor));
        let in_first = (0..self.first.node_count()).map(|anchor| (anchor, roots.1));
        let total = |(row, column): (usize, usize)| self.row(row)[column];
        let better = |best, pair| if total(pair) > total(best) { pair } else { best };
        in_second.chain(in_first).fold(roots, better)
    }

    fn trace(&mut self, top: (usize, usize)) -> Result<Vec<(usize, usize)>, Error> {
        let mut pairs = vec![top];
        let mut done = 0;
        while let Some(&(node, other)) = pairs.get(done) {
            match (self.first.children(node), self.second.children(other)) {
                (&[child], &[partner]) => pairs.push((child as usize, partner as usize)),
                (rows, columns) => {
                    self.assign_children(node, other)?;
                    let nodes = |&(row, column): &(usize, usize)| {
                        (rows[row] as usize, columns[column] as usize)
                    };
                    pairs.extend(self.child_pairs.iter().map(nodes));
                }
            }
            done += 1;
        }
        Ok(pairs)
    }
}

/// One instruction, unlike `f64::max`, which must look out for NaN.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The optimal assignment of two rows, given column by column.
fn best_two(columns: impl Iterator<Item = [f64; 2]>) -> f64 {
    let (mut best, mut upper, mut lower) = (0.0, 0.0, 0.0);
    for [above, below] in columns {
        best = larger(best, larger(upper + below, lower + above));
        (upper, lower) = (larger(upper, above), larger(lower, below));
    }
    best
}
