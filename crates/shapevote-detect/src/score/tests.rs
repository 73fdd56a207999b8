use super::*;

#[test]
fn the_gradient_matches_finite_differences() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut network =
        Network { weights: (0..Network::WEIGHTS).map(|_| 0.6 * random.f32() - 0.3).collect() };
    let (inputs, mut gradient) =
        ([(); COUNT].map(|()| 2.0 * random.f32() - 1.0), vec![0.0; Network::WEIGHTS]);
    network.backward(&inputs, &network.forward(&inputs), 1.0, &mut gradient);
    for (weight, slope) in gradient.into_iter().enumerate() {
        let [above, below, _] = [0.01, -0.02, 0.01].map(|step| {
            network.weights[weight] += step;
            network.forward(&inputs).log_odds
        });
        assert!(((above - below) / 0.02 - slope).abs() < 1e-3, "weight {weight}");
    }
}

#[test]
fn better_evidence_never_lowers_the_shipped_score() {
    let (score, mut random) = (ScoreModel::default(), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let start = score
            .statistics
            .map(|[mean, deviation, _]| mean + deviation * (8.0 * random.f32() - 4.0));
        for (term, role) in ROLES.into_iter().enumerate() {
            let mut better = start;
            better[term] += match role {
                Role::For(_) => 0.5,
                Role::Against(_) => -0.5,
                Role::Context => continue,
            };
            assert!(score.log_odds(&better) > score.log_odds(&start) - 1e-3, "{}", NAMES[term]);
        }
    }
}

#[test]
fn a_fit_recovers_known_probabilities_and_names_the_term_at_fault() {
    let terms =
        |coverage: f32, seen_through: f32| Terms { coverage, seen_through, ..Terms::default() };
    let chance = |coverage: f32, seen_through: f32| coverage * (1.0 - seen_through);
    let mut random = fastrand::Rng::with_seed(1);
    let mut example = |_| {
        let [coverage, seen_through, draw] = [(); 3].map(|()| random.f32());
        ScoreExample {
            terms: terms(coverage, seen_through),
            is_right: draw < chance(coverage, seen_through),
            weight: 1.0,
        }
    };
    let examples: Vec<_> = (0..20_000).map(&mut example).collect();
    let score = ScoreModel::fit(&examples).unwrap();
    for (coverage, seen_through) in [(0.2, 0.2), (0.5, 0.1), (0.8, 0.1), (0.8, 0.6)] {
        let found = score.probability(&terms(coverage, seen_through)) as f32;
        assert!(
            (found - chance(coverage, seen_through)).abs() < 0.07,
            "{coverage}, {seen_through}: {found}"
        );
    }
    assert_eq!(score.weakest(&terms(0.1, 0.1)), Check::TooLittleSeen);
    assert_eq!(score.weakest(&terms(0.9, 0.9)), Check::SeenThrough);
    let only_right: Vec<_> = examples.into_iter().filter(|example| example.is_right).collect();
    assert!(matches!(
        ScoreModel::fit(&only_right),
        Err(Error::InvalidOption { name: "the examples", .. })
    ));
}

#[test]
fn the_text_reads_back_the_same_and_a_damaged_one_is_refused() {
    let text = ScoreModel::default().to_string();
    assert_eq!(text.parse::<ScoreModel>().unwrap(), ScoreModel::default());
    for damaged in
        [&text[..text.len() / 3], &text.replace("coverage", "other"), &(text.clone() + " NaN"), ""]
    {
        assert!(matches!(
            damaged.parse::<ScoreModel>(),
            Err(Error::InvalidOption { name: "the score model", .. })
        ));
    }
}
