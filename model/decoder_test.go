package model_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/model"
)

func TestDecoderInAFile(t *testing.T) {
	contents := func(d **decode.Decoder) model.Contents {
		return model.Contents{Kind: "test", Options: &struct{}{}, Results: &struct{}{}, Data: new(*dataset.Layout), Decoder: d}
	}
	reloaded := func(d *decode.Decoder) (back *decode.Decoder, err error) {
		path := filepath.Join(t.TempDir(), "model.npz")
		tm.Must(t, contents(&d).Save(path))
		err = contents(&back).Load(path, func() error { return nil })
		return back, err
	}
	fit := func(target string) *decode.Decoder {
		src := dataset.FromLabelled(tm.Noise(1, 6, 2), strings.Fields("1 2 3 1 2 3"))
		groups, err := decode.Survey(t.Context(), src, decode.Grouping{Target: target, ClassValues: []float64{0.1, 0.2, 0.7}})
		tm.Must(t, err)
		rule := decode.Rule{Method: decode.KNN, Neighbours: 2, Priors: decode.Priors{Empirical: true}}
		d, err := decode.Fit(t.Context(), tm.Scope(t), src, groups, decode.Options{Rule: rule, Noise: 0.5})
		tm.Must(t, err)
		return d
	}
	for _, d := range []*decode.Decoder{nil, fit(decode.TargetClass), fit(decode.TargetValue)} {
		if back, err := reloaded(d); err != nil || !reflect.DeepEqual(back, d) {
			t.Errorf("%+v came back as %+v, %v", d, back, err)
		}
	}
	for what, damage := range map[string]func(d *decode.Decoder){
		"no groups":      func(d *decode.Decoder) { d.Groups = nil },
		"no means":       func(d *decode.Decoder) { d.Means = nil },
		"a wrong shape":  func(d *decode.Decoder) { d.Covariances = d.Means },
		"a wrong class":  func(d *decode.Decoder) { d.Targets[0] = 3 },
		"too few values": func(d *decode.Decoder) { d.Groups.Values = []float64{1} },
		"no edges":       func(d *decode.Decoder) { d.Groups.Quantity = true },
	} {
		d := fit(decode.TargetClass)
		damage(d)
		if _, err := reloaded(d); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", what, err)
		}
	}
}
