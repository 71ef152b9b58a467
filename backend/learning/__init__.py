"""From evidence to mastery: the policy, the predictor and reviews. Pure: no database and no model."""
