package main

import (
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// loaded is a model of any kind.
type loaded struct {
	meta     model.Meta
	features interface {
		decode.Transformer
		Inputs() int
	}
	rowWork  float64 // the floating-point operations of one row's features
	data     *dataset.Layout
	decoder  *decode.Decoder // nil if it has none
	warnings []string
	cautions []string // the warnings that every use of the model repeats
	// slowness is set for slow features. It reads src, and measures their deltas and, if src has labels, the decoder, which
	// may be nil.
	slowness func(r *run, b backend.Backend, src dataset.Source, decoder *decode.Decoder) (result, *decode.Metrics, error)
	result   // of the fit
}

// loaders has a function for each kind of model.
var loaders = map[string]func(path string) (loaded, error){
	sfa.Kind:       loadSFA,
	hierarchy.Kind: loadNetwork,
	sqfa.Kind:      loadSQFA,
	monitor.Kind:   loadMonitor,
}

func loadModel(path string) (loaded, error) {
	meta, err := model.ReadMeta(path)
	if err != nil {
		return loaded{}, err
	}
	if stats.IsKind(meta.Kind) {
		return loaded{}, fmt.Errorf("%s is of the kind %s, and no model yet; a fit with --stats makes one", path, meta.Kind)
	} else if loaders[meta.Kind] == nil {
		return loaded{}, fmt.Errorf("%s holds a model of the unknown kind %q: it may need a newer lento", path, meta.Kind)
	}
	m, err := loaders[meta.Kind](path)
	m.meta = meta
	return m, err
}

func mapWork(m *model.Map) float64 {
	dim, features := m.Weights.Dims()
	return 2 * float64(dim) * float64(features)
}

func loadSQFA(path string) (loaded, error) {
	m, err := sqfa.Load(path)
	if err != nil {
		return loaded{}, err
	}
	l := loaded{features: m.Map(), rowWork: mapWork(m.Map()), data: m.Data, warnings: m.Warnings, result: sqfaResult(m)}
	if l.decoder, err = m.Decoder(); err != nil {
		return loaded{}, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}
