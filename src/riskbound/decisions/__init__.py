"""From scores to decisions that meet a target: thresholds, abstention, intervals and label sets."""
