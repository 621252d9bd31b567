// Package model holds what fitted models have in common: their file format, and the map from rows to features.
//
// A model file is a .npz archive that numpy.load opens without pickle. Its member meta.json holds a [Meta]; the others
// are float64 arrays. Files of earlier format versions keep opening.
package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/version"
	"github.com/lento/lento/internal/files/envelope"
	"github.com/lento/lento/internal/files/npz"
)

// FormatVersion is the version of the files that this lento writes, unless they need a later one: see
// [dataset.Layout.FormatVersion].
const FormatVersion = 1

// latestVersion is the latest that this lento reads.
const latestVersion = 3

var format = envelope.Format{Version: latestVersion, Indent: "  ", ErrOther: ErrNotModel, Damaged: damaged}

// Meta describes a model file.
type Meta struct {
	FormatVersion int    `json:"format_version"`
	Kind          string `json:"kind"`
	Lento         string `json:"lento_version"`
	// Options and Results are objects whose keys depend on the kind.
	Options json.RawMessage `json:"options"`
	Results json.RawMessage `json:"results"`
	// Data says how the training data was read, if it came from files.
	Data *dataset.Layout `json:"data,omitempty"`
	// Decoder describes the decoder, if there is one. Its arrays are the members whose names begin with decoder_.
	Decoder *decode.Decoder `json:"decoder,omitempty"`
}

// Contents binds the parts of a model to the members of its file, for saving and loading alike.
//
// Deprecated: plumbing between lento's own packages. Use lento.Load, and a model's Save.
type Contents struct {
	Kind             string
	Options, Results any // pointers to structs
	Data             **dataset.Layout
	// Vectors and Matrices are the arrays, by name. One that is nil is not in the file.
	Vectors  map[string]*[]float64
	Matrices map[string]**mat.Dense
	// Decoder, if set, points to the model's decoder, which may be nil.
	Decoder **decode.Decoder
	// Version, if set, is the least format version to save as, because an earlier lento would apply the model wrongly.
	Version int
}

// withDecoder returns the contents with the arrays of d, which may be nil, among their own.
func (c Contents) withDecoder(d *decode.Decoder) Contents {
	if d == nil {
		return c
	}
	vectors := map[string]*[]float64{"decoder_targets": &d.Targets}
	matrices := map[string]**mat.Dense{
		"decoder_means": &d.Means, "decoder_covariances": &d.Covariances, "decoder_examples": &d.Examples,
	}
	maps.Copy(vectors, c.Vectors)
	maps.Copy(matrices, c.Matrices)
	c.Vectors, c.Matrices = vectors, matrices
	return c
}

// Save writes the file, whole or not at all. The same model gives the same bytes.
func (c Contents) Save(path string) error {
	meta := Meta{FormatVersion: max(c.Version, (*c.Data).FormatVersion()), Kind: c.Kind, Lento: version.String(), Data: *c.Data}
	if c.Decoder != nil {
		meta.Decoder, c = *c.Decoder, c.withDecoder(*c.Decoder)
	}
	var errOptions, errResults error
	meta.Options, errOptions = json.Marshal(c.Options)
	meta.Results, errResults = json.Marshal(c.Results)
	if err := errors.Join(errOptions, errResults); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return format.Save(path, meta, func(w *npz.Writer) {
		for _, name := range sortedKeys(c.Vectors) {
			if v := *c.Vectors[name]; v != nil {
				_ = w.Floats(name, []int{len(v)}, v)
			}
		}
		for _, name := range sortedKeys(c.Matrices) {
			if m := *c.Matrices[name]; m != nil {
				raw := mat.DenseCopyOf(m).RawMatrix()
				_ = w.Floats(name, []int{raw.Rows, raw.Cols}, raw.Data)
			}
		}
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// Load fills the contents from a file of their kind, and then has check say whether the parts fit together.
func (c Contents) Load(path string, check func() error) error {
	r, meta, err := open(path)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it was only read
	if meta.Kind != c.Kind {
		return fmt.Errorf("%s holds a model of kind %q, not %q", path, meta.Kind, c.Kind)
	}
	var decoder *decode.Decoder
	if c.Decoder != nil {
		decoder, *c.Decoder = meta.Decoder, meta.Decoder
	}
	if err = c.withDecoder(decoder).read(r, meta); err == nil && decoder != nil {
		err = decoder.Check()
	}
	if err == nil {
		err = check()
	}
	if err != nil {
		return damaged(path, err)
	}
	return nil
}

func (c Contents) read(r *npz.Reader, meta Meta) error {
	if err := json.Unmarshal(meta.Options, c.Options); err != nil {
		return fmt.Errorf("its options: %w", err)
	}
	if err := json.Unmarshal(meta.Results, c.Results); err != nil {
		return fmt.Errorf("its results: %w", err)
	}
	*c.Data = meta.Data
	if meta.Data != nil {
		if err := meta.Data.Validate(); err != nil {
			return err
		}
	}
	for _, name := range sortedKeys(c.Vectors) {
		_, data, err := array(r, name, 1)
		if err != nil {
			return err
		}
		*c.Vectors[name] = data
	}
	for _, name := range sortedKeys(c.Matrices) {
		shape, data, err := array(r, name, 2)
		if err != nil {
			return err
		}
		if data != nil {
			*c.Matrices[name] = mat.NewDense(shape[0], shape[1], data)
		}
	}
	return nil
}

// array returns nothing if the file has no such member.
func array(r *npz.Reader, name string, axes int) (shape []int, data []float64, err error) {
	shape, data, err = r.Floats(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case len(shape) != axes || len(data) == 0:
		return nil, nil, fmt.Errorf("its array %s has the shape %v", name, shape)
	case firstNotFinite(data) >= 0:
		return nil, nil, fmt.Errorf("its array %s is not finite", name)
	}
	return shape, data, nil
}

func firstNotFinite(values []float64) int {
	return slices.IndexFunc(values, func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) })
}

// ErrNotModel is wrapped by the error for a file that is something else than a model.
var ErrNotModel = errors.New("not a lento model file")

// ReadMeta returns the description of a model file.
func ReadMeta(path string) (Meta, error) {
	r, meta, err := open(path)
	if err != nil {
		return Meta{}, err
	}
	return meta, r.Close()
}

func open(path string) (r *npz.Reader, meta Meta, err error) {
	r, err = format.Open(path, &meta)
	return r, meta, err
}

func damaged(path string, err error) error {
	return fmt.Errorf("the model file %s is damaged: %w", path, err)
}
