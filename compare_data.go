package lento

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
)

func (o CompareOptions) selectsTestRows() bool { return o.TestRows != "" || o.TestWhere != "" }

// checkTest refuses ways to name the test data that contradict each other.
func (o CompareOptions) checkTest(train Data) error {
	inFiles := len(o.TestFiles) > 0 || o.TestLabels != "" || o.selectsTestRows()
	switch {
	case o.Folds != 0 && (inFiles || o.Test != nil):
		return option.Invalidf("{folds} is for cross-validation, which has no test data; give one or the other")
	case inFiles && o.Test != nil:
		return option.Invalidf("the test data is given both as a source and in files")
	case o.selectsTestRows() && len(o.TestFiles) == 0 && train.Rows == "" && train.Where == "":
		return option.Invalidf("the test rows would be trained on too; select the training rows with {rows} or {where}")
	}
	return nil
}

// openTest opens the files to score on. It returns nil for cross-validation, and for test rows in memory.
func (j *job) openTest(train *input, opt CompareOptions) (*input, error) {
	training := train.data.Names
	switch {
	case opt.Folds != 0 || opt.Test != nil:
		return nil, nil
	case len(opt.TestFiles) == 0 && opt.selectsTestRows():
		opt.TestLabels = cmp.Or(opt.TestLabels, train.data.Labels)
		return j.openLike(train, training, opt)
	case len(opt.TestFiles) == 0:
		return j.openTestTwins(train, opt)
	}
	isTraining := func(name string) bool {
		return slices.ContainsFunc(training, func(other string) bool { return sameData(name, other) })
	}
	if !opt.selectsTestRows() && slices.ContainsFunc(opt.TestFiles, isTraining) {
		j.warn("--test names training data, so the scores say little about new rows; see --test-where and --test-rows")
	}
	return j.openLike(train, opt.TestFiles, opt)
}

// openTestTwins opens the X_test that lies beside each X. It returns nil if there is none that can serve.
func (j *job) openTestTwins(train *input, opt CompareOptions) (*input, error) {
	names := j.testTwins(train.data.Names)
	if names == nil {
		if opt.TestLabels != "" {
			return nil, option.Invalidf("{test-labels} needs {test}")
		}
		return nil, nil
	}
	test, err := j.openLike(train, names, opt)
	if err != nil && opt.TestLabels == "" && j.ctx.Err() == nil {
		j.warn(fmt.Sprintf("cross-validating, since %s cannot serve: %v", names[0], err))
		return nil, nil
	}
	j.note(fmt.Sprintf("scoring on %s; --folds cross-validates instead", strings.Join(names, ", ")))
	return test, err
}

// openLike opens test data as the training data was read. If it is another array than that, it must have its own twins:
// the labels of the training rows never stand in.
func (j *job) openLike(train *input, names []string, opt CompareOptions) (*input, error) {
	like := train.layout()
	test := Data{Names: names, Options: train.data.Options}
	test.Like, test.Labels = &like, opt.TestLabels
	test.Columns, test.Shape, test.Sequence, test.Time, test.Target, test.ClassValues = "", "", "", "", "", "" // the layout has them
	test.GroupBy = ""
	test.Rows, test.Where = cmp.Or(opt.TestRows, test.Rows), cmp.Or(opt.TestWhere, test.Where)

	trained, array := cmp.Or(sharedArray(train.data.Names), "X"), cmp.Or(sharedArray(names), "X")
	if array != trained && array != "X" {
		for _, key := range []*dataset.Key{&like.Labels, &like.Sequence, &like.Time} {
			if namesArray(*key) {
				key.Name = twinName(key.Name, trained, array)
			}
		}
		if like.Labels.Column == 0 && like.Labels.Name != "file" {
			test.Labels = cmp.Or(test.Labels, like.Labels.Name, twinName("y", "X", array))
		}
	}
	in, err := j.open(test)
	if err == nil {
		return in, nil
	}
	if wrong := new(dataset.OptionError); errors.As(err, &wrong) {
		wrong.Flag = "test-" + wrong.Flag // every other option has served the training data
		return nil, err
	}
	return nil, fmt.Errorf("the test data: %w", option.Rename(err, func(name string) string {
		if name == "labels" {
			return "test-labels"
		}
		return name
	}))
}

// sameData reports whether two names stand for the same file, and for the same array in it.
func sameData(a, b string) bool {
	pathA, arrayA := dataset.SplitName(a)
	pathB, arrayB := dataset.SplitName(b)
	fileA, errA := os.Stat(pathA)
	fileB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(fileA, fileB) && cmp.Or(arrayA, "X") == cmp.Or(arrayB, "X")
}
