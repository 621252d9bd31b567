package slowness

import (
	"context"
	"fmt"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/source"
)

// LabelWatch is a source that counts, in its last reading, how often the label changes from one row to the next.
type LabelWatch struct {
	source.Source
	steps, changes int
}

// Scan implements source.Source.
func (w *LabelWatch) Scan(ctx context.Context, visit func(source.Block) error) error {
	w.steps, w.changes = 0, 0
	last, follows := "", false
	return w.Source.Scan(ctx, func(b source.Block) error {
		follows = follows && !b.Start && !b.Missing
		for _, label := range b.Labels {
			if follows {
				w.steps++
			}
			if follows && label != last && !labels.Same(label, last) {
				w.changes++
			}
			last, follows = label, true
		}
		last = strings.Clone(last)
		return visit(b)
	})
}

// isShuffled reports whether the classes change often, and nearly as often as they would in a random order.
func (w *LabelWatch) isShuffled(classes *decode.Groups) bool {
	const often, nearly = 0.1, 0.7
	rows, same := 0.0, 0.0
	for _, count := range classes.Counts {
		rows, same = rows+float64(count), same+float64(count)*float64(count)
	}
	return float64(w.changes) > float64(w.steps)*max(often, nearly*(1-same/(rows*rows)))
}

// ClassFit describes slow features whose decoder was fitted to the rows of a [LabelWatch].
type ClassFit struct {
	Decoder *decode.Decoder
	// InTime and Serial say how rows were paired. With neither, it was within classes.
	InTime, Serial bool
	// Features counts those that were kept, out of so many Available.
	Features, Available int
	// General holds the warnings that apply to any labels.
	General []string
}

// Warnings returns the general ones, and then what keeps the features from telling classes apart.
func (w *LabelWatch) Warnings(f ClassFit) []string {
	classes, warnings := f.Decoder.Groups, f.General
	if classes.Quantity {
		return warnings
	}
	if f.InTime && w.isShuffled(classes) {
		// This takes the place of the general warning, which in time order can only guess the same from the deltas.
		warnings = []string{fmt.Sprintf("the label changes at %.0f%% of the rows, so they seem to be in no order of time, and the "+
			"features miss the classes; pair the rows by their labels with --graph clustered", 100*float64(w.changes)/float64(w.steps))}
	}
	// The means of n classes span n - 1 directions. Classes that have an order can lie along one.
	need := min(classes.Len()-1, f.Available, backend.MaxSPD)
	switch {
	case f.Serial || f.InTime && classes.ClassValues != nil:
	case f.Features < need:
		warnings = append(warnings, fmt.Sprintf("%d classes can need %d features to be told apart, and the model keeps %d; "+
			"use --features %[2]d", classes.Len(), need, f.Features))
	case f.Decoder.Features() < need:
		warnings = append(warnings, fmt.Sprintf("%d classes can need %d features to be told apart, and the decoder takes %s; "+
			"use --decoded %[2]d", classes.Len(), need, plural.Count(f.Decoder.Features(), "feature")))
	}
	return warnings
}
