package hierarchy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/expansion"
)

// Network lists layers from the input up. The last has one node.
type Network []Layer

// Layer is a grid of nodes. Each takes a field of the layer below, with all its channels, through the steps
//
//	reduction (PCA or SFA) -> Expansion -> SFA to Outputs features -> Clip.
//
// A node needs a reduction, or Outputs, or both.
type Layer struct {
	// Field is what a node sees, in pixels or in nodes of the layer below, and Stride the distance between neighbouring
	// fields. Each is a height and a width, or one number for both. No Field is the whole input, and no Stride the field.
	Field  []int `json:"field,omitempty"`
	Stride []int `json:"stride,omitempty"`
	// PCA or SFA, if not 0, reduces the field to that many whitened principal components, or linear slow features.
	PCA       int                 `json:"pca,omitempty"`
	SFA       int                 `json:"sfa,omitempty"`
	Expansion expansion.Expansion `json:"expansion"`
	Outputs   int                 `json:"outputs,omitempty"`
	// Clip, if not 0, limits the magnitude of the outputs.
	Clip float64 `json:"clip,omitempty"`
	// Noise is the deviation of noise on each expanded function, in training only. No noise is drawn: the moments get
	// what it would add on average.
	Noise float64 `json:"noise,omitempty"`
	// Shared gives all nodes the same weights, trained on all their fields.
	Shared bool `json:"shared,omitempty"`
}

// most bounds every count in a network, so that no product of a few overflows.
const most = 1 << 24

func (l Layer) validate() error {
	counts := slices.Concat(l.Field, l.Stride)
	switch {
	case len(l.Field) > 2 || len(l.Stride) > 2 || len(counts) > 0 && (slices.Min(counts) < 1 || slices.Max(counts) > most):
		return errors.New("a field or a stride is one positive number, or a height and a width")
	case min(l.PCA, l.SFA, l.Outputs) < 0 || max(l.PCA, l.SFA, l.Outputs) > most:
		return fmt.Errorf("pca, sfa and outputs must be from 1 to %d", most)
	case l.PCA > 0 && l.SFA > 0:
		return errors.New("it has both pca and sfa; a node has one reduction")
	case l.Outputs == 0 && (l.PCA+l.SFA == 0 || !l.Expansion.IsIdentity() || l.Noise != 0):
		return errors.New("it needs outputs, the number of slow features of a node")
	case !(l.Clip >= 0 && l.Clip <= math.MaxFloat64 && l.Noise >= 0 && l.Noise*l.Noise <= math.MaxFloat64):
		return errors.New("clip and noise must be finite and not negative")
	}
	return nil
}

// Validate returns an error if the network is wrong for any input.
func (n Network) Validate() error {
	if len(n) == 0 {
		return errors.New("the network has no layers")
	}
	for i, l := range n {
		if err := l.validate(); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}

// WithExpansion returns the network with e in every layer that has Outputs.
func (n Network) WithExpansion(e expansion.Expansion) Network {
	n = slices.Clone(n)
	for i := range n {
		if n[i].Outputs > 0 {
			n[i].Expansion = e
		}
	}
	return n
}

// WithFeatures returns the network with k outputs at its top.
func (n Network) WithFeatures(k int) Network {
	n = slices.Clone(n)
	if len(n) > 0 {
		*n[len(n)-1].last() = k
	}
	return n
}

// last points to the size of a node's last step.
func (l *Layer) last() *int {
	switch {
	case l.Outputs > 0:
		return &l.Outputs
	case l.PCA > 0:
		return &l.PCA
	}
	return &l.SFA
}
