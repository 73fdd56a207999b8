//! What a query is.

use super::classifier::Basis;
use super::{Expert, Fusion, QUERY_SCANS, queries};
use crate::catalogue::Catalogue;
use crate::describe::{Description, Subject};
use crate::{Classification, Error, ShapeKind};

/// A shape that is nearer than this to an example is never unknown. 1 is the median between examples.
const NEAR_COPY: f32 = 0.05;

impl Fusion {
    pub(crate) fn classify(
        &self,
        subject: &Subject,
        catalogue: &Catalogue,
    ) -> Result<Classification, Error> {
        let mut answers = Vec::new();
        if subject.kind() == ShapeKind::Whole {
            let description = match catalogue.every_class_has_a_whole_shape {
                true => subject.as_whole()?,
                false => subject.as_scans(QUERY_SCANS)?,
            };
            answers.push(self.judge(&description, ShapeKind::Whole, catalogue)?);
        }
        // What is typical of the library's whole shapes need not be tried as a scan that was moved.
        let is_typical = answers.iter().any(|whole| whole.novelty <= 0.0);
        if !(is_typical && catalogue.every_class_has_a_whole_shape) {
            for scan in subject.as_possible_scans() {
                answers.push(self.judge(&scan, ShapeKind::Scan, catalogue)?);
            }
        }
        answers.into_iter().min_by(|a, b| a.novelty.total_cmp(&b.novelty)).ok_or(Error::NoExamples)
    }

    fn judge(
        &self,
        description: &Description,
        taken_as: ShapeKind,
        catalogue: &Catalogue,
    ) -> Result<Classification, Error> {
        let Expert { gallery, classifier, .. } = self.expert(description.kind);
        let basis = Basis { gallery, catalogue, shortlist: self.options.shortlist };
        let queries = queries(description);
        let head =
            &classifier.heads[if description.has_facets { classifier.heads.len() - 1 } else { 0 }];
        let (mut logits, mut distance) = (vec![0.0; catalogue.labels.len()], 0.0);
        for query in &queries {
            let hits = classifier.hits(basis, query, &description.summary)?;
            let found = head.logits(&hits, classifier.landmarks.len(), self.fitted, catalogue);
            logits
                .iter_mut()
                .zip(found)
                .for_each(|(mean, logit)| *mean += logit / queries.len() as f32);
            distance += head.nearest(&hits).map_or(1.0, |nearest| nearest.0) / queries.len() as f32;
        }
        let best = logits.iter().copied().fold(f32::MIN, f32::max);
        let odds: Vec<_> = logits.iter().map(|logit| (logit - best).exp()).collect();
        let novelty = head.weights.novelty(best, description.sparseness);
        let novelty =
            if distance < NEAR_COPY { novelty.min(distance / NEAR_COPY) } else { novelty };
        Ok(Classification {
            calibrated: head.weights.calibrated && description.kind == taken_as,
            unknown: novelty > 1.0,
            novelty,
            ..Classification::from_odds(&odds, &catalogue.labels, taken_as)
        })
    }
}
