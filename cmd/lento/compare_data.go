package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
)

// checkTestFlags refuses ways to name the test data that contradict each other.
func checkTestFlags(r *run) error {
	selected := r.IsSet("test-rows") || r.IsSet("test-where")
	switch {
	case r.IsSet("folds") && (r.IsSet("test") || r.IsSet("test-labels") || selected):
		return usagef("--folds is for cross-validation, which has no test data; give one or the other")
	case selected && !r.IsSet("test") && !r.IsSet("rows") && !r.IsSet("where"):
		return usagef("the test rows would be trained on too; select the training rows with --rows or --where")
	}
	return nil
}

// openTest opens the data to score on, or returns nil for cross-validation.
func (r *run) openTest(train *data) (*data, error) {
	names, training := r.StringSlice("test"), r.Args().Slice()
	switch {
	case r.IsSet("folds"):
		return nil, nil
	case len(names) > 0:
	case r.IsSet("test-rows") || r.IsSet("test-where"):
		names = training
	default:
		return r.openTwin(train)
	}
	if !r.IsSet("test-rows") && !r.IsSet("test-where") &&
		slices.ContainsFunc(names, func(name string) bool { return slices.ContainsFunc(training, sameData(name)) }) {
		r.warn("--test names training data, so the scores say little about new rows; see --test-where and --test-rows")
	}
	return r.openLike(train, names)
}

// openTwin opens the X_test that lies beside each X, if there is one.
func (r *run) openTwin(train *data) (*data, error) {
	var names []string
	for _, name := range r.Args().Slice() {
		path, member := splitMember(name)
		twin := path + ":" + strings.TrimSuffix(member, "_train") + "_test"
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			break
		}
		if set, err := dataset.Open(r.Context.Context, []string{twin}, dataset.Options{}); err == nil {
			names, r.cleanup = append(names, twin), append(r.cleanup, set.Close)
		}
	}
	if len(names) < r.NArg() {
		if r.IsSet("test-labels") {
			return nil, usagef("--test-labels needs --test")
		}
		return nil, nil
	}
	test, err := r.openLike(train, names)
	if err != nil && !r.IsSet("test-labels") && r.Err() == nil {
		r.warn(fmt.Sprintf("cross-validating, since %s cannot serve: %v", names[0], err))
		return nil, nil
	}
	r.notes = append(r.notes, fmt.Sprintf("scoring on %s; --folds cross-validates instead", strings.Join(names, ", ")))
	return test, err
}

// openLike opens test data as the training data was read. Arrays that go with X, such as y, become those that go with the
// test data's array: y_test for X_test.
func (r *run) openLike(train *data, names []string) (*data, error) {
	like := train.Layout()
	opt := dataset.Options{
		NeedLabels: true, Like: &like, Labels: r.String("test-labels"), Transpose: r.Bool("transpose"), Axes: r.String("axes"),
		Rows: cmp.Or(r.String("test-rows"), r.String("rows")), Where: cmp.Or(r.String("test-where"), r.String("where")),
		Delimiter: r.String("delimiter"), Decimal: r.String("decimal"), Header: r.String("header"),
	}
	if !r.IsSet("test") && (r.IsSet("test-rows") || r.IsSet("test-where")) && slices.Equal(names, r.Args().Slice()) {
		opt.Labels = cmp.Or(opt.Labels, r.String("labels"))
	}
	_, from := splitMember(r.Args().First())
	if _, to := splitMember(names[0]); to != from && to != "X" {
		for _, key := range []*dataset.Key{&like.Labels, &like.Sequence, &like.Time} {
			if key.Column == 0 && key.Name != "" && key.Name != "file" {
				key.Name = twinName(key.Name, from, to)
			}
		}
		if like.Labels.Column == 0 && like.Labels.Name != "file" { // named outright, so that y never stands in
			opt.Labels = cmp.Or(opt.Labels, like.Labels.Name, twinName("y", "X", to))
		}
	}
	set, err := dataset.Open(r.Context.Context, names, opt)
	if wrong := new(*dataset.OptionError); errors.As(err, wrong) {
		(*wrong).Flag = "test-" + (*wrong).Flag // the others have served the training data
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the test data: %s", strings.ReplaceAll(err.Error(), "--labels", "--test-labels"))
	}
	r.cleanup = append(r.cleanup, set.Close)
	return &data{Set: set, r: r}, nil
}

// twinName changes the end of name as the end of from changes in to.
func twinName(name, from, to string) string {
	for from != "" && to != "" && from[0] == to[0] {
		from, to = from[1:], to[1:]
	}
	return strings.TrimSuffix(name, from) + to
}

// splitMember divides file.npz:NAME. Without a name the array is taken to be X.
func splitMember(name string) (path, member string) {
	if _, err := os.Stat(name); err != nil {
		if colon := strings.LastIndexByte(name, ':'); colon > 0 {
			return name[:colon], name[colon+1:]
		}
	}
	return name, "X"
}

func sameData(name string) func(other string) bool {
	path, member := splitMember(name)
	return func(other string) bool {
		otherPath, otherMember := splitMember(other)
		a, errA := os.Stat(path)
		b, errB := os.Stat(otherPath)
		return errA == nil && errB == nil && os.SameFile(a, b) && member == otherMember
	}
}
