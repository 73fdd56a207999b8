//! The examples that look most like a query.

use shapevote_geometry::Shape;

use super::company::Company;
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
        shape: &Shape,
        catalogue: &Catalogue,
        options: &SearchOptions,
    ) -> Result<Vec<Match>, Error> {
        let subject = Subject::new(shape)?;
        let has_whole_shapes =
            catalogue.examples.iter().any(|example| example.kind == ShapeKind::Whole);
        let mut description = if subject.kind() == ShapeKind::Whole && has_whole_shapes {
            subject.as_whole()?
        } else {
            subject.as_scans(QUERY_SCANS)?
        };
        let mut candidates = self.candidates(&description, options)?;
        let nearest =
            |candidates: &[Candidate]| candidates.first().map_or(f32::MAX, |first| first.distance);
        if nearest(&candidates) > POOR_MATCH {
            for scan in subject.as_possible_scans() {
                let found = self.candidates(&scan, options)?;
                if nearest(&found) < nearest(&candidates) {
                    (description, candidates) = (scan, found);
                }
            }
        }
        if description.kind == ShapeKind::Whole {
            let company =
                Company::new(candidates.iter().map(|found| (found.distance, found.example)));
            for found in &mut candidates {
                found.distance = company.adjust(&self.companies[found.example], found.distance);
            }
            candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        }
        let kept = candidates
            .into_iter()
            .filter(|found| options.allows(found.size_ratio, 1.0))
            .take(options.top);
        Ok(kept
            .map(|Candidate { example, distance, size_ratio }| Match {
                example: catalogue.examples[example].clone(),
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
        let ranked = if options.size_tolerance.is_some() { self.gauges.len() } else { wanted };
        let mut shortlist = gallery.shortlists(&description.summary, ranked)?.concat();
        let slack = if description.kind == ShapeKind::Scan { SCAN_SIZE_SLACK } else { 1.0 };
        shortlist.retain(|&example| {
            options.allows(self.gauges[example].size / queries[0].gauge.size, slack)
        });
        shortlist.truncate(wanted);
        // Among thousands of like parts, the short vectors alone could miss a copy.
        let differences =
            self.gauges.iter().map(|gauge| queries[0].gauge.difference(gauge)).zip(0..);
        let likeliest = differences
            .filter(|&(difference, _)| difference < 1.0)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        shortlist.extend(likeliest.map(|(_, example)| example));

        let mut candidates = Vec::new();
        for query in &queries {
            candidates.extend(gallery.compare(query, &shortlist)?.iter().map(|hit| Candidate {
                example: hit.example,
                distance: search_metric.distance(&hit.distances),
                size_ratio: hit.size / query.gauge.size,
            }));
        }
        candidates
            .sort_by(|a, b| a.example.cmp(&b.example).then(a.distance.total_cmp(&b.distance)));
        candidates.dedup_by_key(|candidate| candidate.example);
        candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(candidates)
    }
}
