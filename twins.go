package lento

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/lento/lento/dataset"
)

// An archive often holds each array once for every part of the data: X, y and seq beside X_test, y_test and seq_test.
// y_test is then the twin of y that goes with X_test. Every job finds twins by the rule in this file.

// partSuffix matches the end of a name that says which part of the data an array belongs to.
var partSuffix = regexp.MustCompile(`(_?train|_?test|_validation|_valid|_val)$`)

// suffixOf returns the end of a data array's name that its twins share: _test for X_test or data_test, and 2 for X2.
func suffixOf(array string) string {
	if suffix, found := strings.CutPrefix(array, "X"); found {
		return suffix
	}
	return partSuffix.FindString(array)
}

// twinName returns the name that the array key has in the part of the data that the data array belongs to. trained is the
// data array that key itself goes with. It may be empty, since a model does not record it.
func twinName(key, trained, array string) string {
	suffix := suffixOf(array)
	if trained != "" {
		from, to := differingEnds(trained, array)
		if strings.HasSuffix(key, from) || suffix == "" {
			return strings.TrimSuffix(key, from) + to
		}
	}
	if suffix == "" && array != "X" || suffix != "" && strings.HasSuffix(key, suffix) {
		return key
	}
	return cmp.Or(strings.TrimSuffix(key, partSuffix.FindString(key)), key) + suffix
}

// differingEnds returns a and b without the beginning that they share.
func differingEnds(a, b string) (string, string) {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return a, b
}

// isHeldOut reports whether the name of a data array says that it holds other rows than the training data.
func isHeldOut(array string) bool {
	part := partSuffix.FindString(array)
	return part != "" && !strings.HasSuffix(part, "train")
}

// splitArrayName divides a name such as file.mat:session.X_test into the file, the struct or group with its separator, and
// the array.
func splitArrayName(name string) (path, group, array string) {
	path, member := dataset.SplitName(name)
	end := strings.LastIndexAny(member, "./") + 1
	return path, member[:end], member[end:]
}

// sharedArray returns the array that all of the names ask for, or nothing if they ask for different ones or for none.
func sharedArray(names []string) (shared string) {
	for i, name := range names {
		_, _, array := splitArrayName(name)
		if i > 0 && array != shared {
			return ""
		}
		shared = array
	}
	return shared
}

// allHave reports whether the array lies beside each of the named ones.
func (j *job) allHave(names []string, array string) bool {
	for _, name := range names {
		path, group, _ := splitArrayName(name)
		if !dataset.HasArray(j.ctx, path, group+array) && (group == "" || !dataset.HasArray(j.ctx, path, array)) {
			return false
		}
	}
	return true
}

// namesArray reports whether a key was an array of the archive, and not a column, a file's name or a file of its own.
func namesArray(key dataset.Key) bool { return key.Column == 0 && key.Name != "" && key.Name != "file" }

// withTwinKeys returns the options for reading data. Labels, sequences, times and weights that the options leave to the
// model, or to the default y, become their twins where the archive has those.
func (j *job) withTwinKeys(data Data) dataset.Options {
	opt, array := data.Options, sharedArray(data.Names)
	if array == "" {
		return opt
	}
	// replace returns the twin of a key, or nothing if the key is to be used as it is.
	replace := func(key, what string) string {
		twin := twinName(key, "", array)
		switch {
		case twin == key:
		case j.allHave(data.Names, twin):
			j.note(fmt.Sprintf("the %s are %s", what, twin))
			return twin
		case isHeldOut(array) && j.allHave(data.Names, key):
			j.warn(fmt.Sprintf("there is no %s beside %s, so the %s are %s, which may belong to other rows", twin, array, what, key))
		}
		return ""
	}
	j.warnOfOtherPart(data, array)
	like := layoutOr(opt.Like, 0)
	if opt.Labels == "" && (opt.NeedLabels || opt.WantLabels) && (like.Labels == dataset.Key{} || namesArray(like.Labels)) {
		opt.Labels = replace(cmp.Or(like.Labels.Name, "y"), "labels")
	}
	if opt.Sequence == "" && namesArray(like.Sequence) {
		opt.Sequence = replace(like.Sequence.Name, "sequences")
	}
	if opt.Time == "" && namesArray(like.Time) {
		opt.Time = replace(like.Time.Name, "times")
	}
	if opt.WantWeights && !data.namesWeights() && namesArray(like.Weights) {
		weights := replace(like.Weights.Name, "weights")
		if like.Weighting == dataset.LogWeighting {
			opt.LogWeights = weights
		} else {
			opt.RowWeights = weights
		}
	}
	return opt
}

// warnOfOtherPart warns where the options name an array of the training rows, such as y, for held-out data such as X_test.
func (j *job) warnOfOtherPart(data Data, array string) {
	if !isHeldOut(array) {
		return
	}
	for _, key := range []string{data.Labels, data.Sequence, data.Time, data.RowWeights, data.LogWeights} {
		twin := twinName(key, "", array)
		if key != "" && twin != key && j.allHave(data.Names, twin) {
			j.warn(fmt.Sprintf("%s is used as it was named, but %s seems to be the one that goes with %s", key, twin, array))
		}
	}
}

// testTwins returns the X_test that lies beside each named X or X_train, or nothing unless every one has it.
func (j *job) testTwins(names []string) (twins []string) {
	for _, name := range names {
		path, member := dataset.SplitName(name)
		twin := strings.TrimSuffix(cmp.Or(member, "X"), "_train") + "_test"
		if !dataset.HasArray(j.ctx, path, twin) {
			return nil
		}
		twins = append(twins, path+":"+twin)
	}
	return twins
}
