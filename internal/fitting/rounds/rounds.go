// Package rounds continues a fit from a statistics file or a map, in the same way for every method.
package rounds

import (
	"cmp"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/stats"
)

// Method is what [Resume] needs of a method, with the options that are asked for now.
type Method struct {
	backends.Setup
	// Compare sets those options beside the ones that the file records.
	Compare func(*stats.File) (Comparison, error)
	// Restore takes what the earlier rounds have learnt from the file's map, and reports whether that fits the options.
	Restore func(*stats.File) bool
}

// Comparison holds the options that moments depend on, under their names: as they are Asked for, and as a file was Made.
type Comparison struct {
	Asked, Made map[string]any
	// Deciding names the option that decides which others there are. A conflict in it is reported first.
	Deciding string
	// Rounds is the number of rounds under the file's options.
	Rounds int
}

// Resume checks that f serves this stage of the method's fit, restores the earlier rounds, and runs work as
// [backends.Run] does.
func Resume[T any](f *stats.File, stage stats.Stage, m Method, work func(*backend.Scope) (T, error)) (T, error) {
	var none T
	if f.Options != nil { // the empty map of a first round records none
		c, err := m.Compare(f)
		if err != nil {
			return none, err
		}
		if err := cmp.Or(f.Expect(stage, c.Rounds), f.Agree(c.Asked, c.Made, c.Deciding)); err != nil {
			return none, err
		}
	}
	return backends.Run(m.Setup, func(s *backend.Scope) (T, error) {
		if !m.Restore(f) {
			return none, f.Damaged(stats.ErrMap)
		}
		return work(s)
	})
}
