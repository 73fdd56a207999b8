//! The examples that look most like a query.

use super::reranking::Neighbourhood;
use super::{Expert, Fusion, QUERY_SCANS, queries};
use crate::catalogue::Catalogue;
use crate::describe::{Description, Subject};
use crate::{Error, Match, SearchOptions, ShapeKind};

/// What a scan shows of a shape can be this many times smaller than the whole.
const SCAN_SIZE_SLACK: f32 = 3.0;

/// A cloud whose nearest whole shape is farther than this may be a scan that was moved.
const POOR_MATCH: f32 = 0.4;

struct Candidate {
    example: usize,
    distance: f32,
    size_ratio: f32,
}

impl Fusion {
    pub(crate) fn search(
        &self,
        subject: &Subject,
        catalogue: &Catalogue,
        options: &SearchOptions,
    ) -> Result<Vec<Match>, Error> {
        let nearest =
            |candidates: &[Candidate]| candidates.first().map_or(f32::MAX, |first| first.distance);
        let (mut kind, mut candidates) = (subject.kind(), Vec::new());
        if kind == ShapeKind::Whole {
            let has_whole_shapes = catalogue.examples.iter().any(|example| example.kind == kind);
            let description = if has_whole_shapes {
                subject.as_whole()?
            } else {
                subject.as_scans(QUERY_SCANS)?
            };
            (kind, candidates) = (description.kind, self.candidates(&description, options)?);
        }
        if nearest(&candidates) > POOR_MATCH {
            for scan in subject.as_possible_scans() {
                let found = self.candidates(&scan, options)?;
                if nearest(&found) < nearest(&candidates) {
                    (kind, candidates) = (scan.kind, found);
                }
            }
        }
        if kind == ShapeKind::Whole {
            let neighbourhood =
                Neighbourhood::new(candidates.iter().map(|found| (found.distance, found.example)));
            for found in &mut candidates {
                found.distance =
                    neighbourhood.adjust(&self.neighbourhoods[found.example], found.distance);
            }
        }
        // Of copies at several sizes, the one of the query's own comes first.
        let resized = |found: &Candidate| found.size_ratio.ln().abs();
        candidates.sort_by(|a, b| {
            a.distance.total_cmp(&b.distance).then(resized(a).total_cmp(&resized(b)))
        });
        let kept = candidates
            .into_iter()
            .filter(|found| options.allows(found.size_ratio, 1.0))
            .take(options.top);
        Ok(kept
            .map(|Candidate { example, distance, size_ratio }| Match {
                example: catalogue.examples[example].clone(),
                index: example,
                distance,
                size_ratio,
            })
            .collect())
    }

    /// The shortlist, each example by its best row, nearest first.
    fn candidates(
        &self,
        description: &Description,
        options: &SearchOptions,
    ) -> Result<Vec<Candidate>, Error> {
        let Expert { gallery, search_metric, .. } = self.expert(description.kind);
        let queries = queries(description);
        let wanted = self.options.shortlist.max(options.top);
        // Sizes are sifted first, or examples of other sizes would fill the shortlist.
        let ranked = if options.size_tolerance.is_some() { self.signatures.len() } else { wanted };
        let mut shortlist = gallery.shortlists(&description.summary, ranked)?.concat();
        let slack = if description.kind == ShapeKind::Scan { SCAN_SIZE_SLACK } else { 1.0 };
        shortlist.retain(|&example| {
            options.allows(self.signatures[example].size / queries[0].signature.size, slack)
        });
        shortlist.truncate(wanted);
        // Among thousands of like parts, the short vectors alone could miss a copy.
        let differences = self
            .signatures
            .iter()
            .map(|signature| queries[0].signature.difference(signature))
            .zip(0..);
        let resized =
            |example: usize| (self.signatures[example].size / queries[0].signature.size).ln().abs();
        let likeliest = differences
            .filter(|&(difference, _)| difference < 1.0)
            .min_by(|a, b| a.0.total_cmp(&b.0).then(resized(a.1).total_cmp(&resized(b.1))));
        shortlist.extend(likeliest.map(|(_, example)| example));

        let mut candidates = Vec::new();
        for query in &queries {
            candidates.extend(gallery.compare(query, &shortlist)?.iter().map(|hit| Candidate {
                example: hit.example,
                distance: search_metric.distance(&hit.distances),
                size_ratio: hit.size / query.signature.size,
            }));
        }
        candidates
            .sort_by(|a, b| a.example.cmp(&b.example).then(a.distance.total_cmp(&b.distance)));
        candidates.dedup_by_key(|candidate| candidate.example);
        candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(candidates)
    }
}
