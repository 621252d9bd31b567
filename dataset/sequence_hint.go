package dataset

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
)

// sequenceNames matches what people call an array or a column that says which sequence each row is of.
var sequenceNames = regexp.MustCompile(`(?i)^(train_?|test_?)?` +
	`(seq|sequence|trial|utt|utterance|episode|epoch|segment|session|recording|run|traj|trajectory|clip|group|subject|` +
	`walker|replica|rep|batch|participant|unit|machine|device|station)s?` +
	`[_ .]?(ids?|idx|index|no|num|numbers?)?(_?train|_?test)?$`)

// UnusedSequence returns the name of an array that looks like a value for [Options.Sequence], if that was not given.
// It lies beside the first data in its archive, is named like seq or trial_id, and has a value for each row, in runs.
func (s *Set) UnusedSequence(ctx context.Context) string {
	p := s.parts[0]
	if p.keys[sequenceRole].exists() || p.keys[timeRole].exists() || p.keys[groupRole].exists() || p.Steps > 0 {
		return ""
	}
	for _, sibling := range p.siblings {
		name := sibling.Name[strings.LastIndexAny(sibling.Name, "./")+1:]
		if !sequenceNames.MatchString(name) || !array.IsVector(sibling.Shape) || shapeSize(sibling.Shape) != p.Rows {
			continue
		}
		v, err := s.memberVector(ctx, p, name)
		if err != nil || v == nil || v == p.keys[labelRole].vector || v == p.keys[whereRole].vector {
			continue // a fault in an array that nobody asked for is no error
		}
		const sample, shortestMeanRun = 1 << 16, 4
		keys, err := v.head(ctx, sample)
		if runs := len(slices.Compact(keys)); err == nil && shortestMeanRun*runs <= len(keys) && (runs > 1 || v.length > sample) {
			return name
		}
	}
	return ""
}
