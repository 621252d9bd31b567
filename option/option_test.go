package option_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/option"
)

func ExampleSpell() {
	err := fmt.Errorf("train.csv: %w", option.Errorf("the label %q is no index; check {class-values}", "{x}"))
	fmt.Println(err)
	fmt.Println(option.Spell(err, func(name string) string { return strings.ReplaceAll(name, "-", "_") }))
	fmt.Println(option.Names(err))
	// Output:
	// train.csv: the label "{x}" is no index; check --class-values
	// train.csv: the label "{x}" is no index; check class_values
	// [class-values]
}

func TestWrappingKeepsNamesAndCauses(t *testing.T) {
	inner := option.Invalidf("{labels} and {rows}: %w", io.EOF)
	err := option.Errorf("{test}: %w", option.Rename(inner, func(name string) string { return "test-" + name }))
	if got := err.Error(); got != "--test: --test-labels and --test-rows: EOF" {
		t.Error(got)
	}
	if got := option.Spell(err, strings.ToUpper); got != "TEST: TEST-LABELS and TEST-ROWS: EOF" {
		t.Error(got)
	}
	if got := option.Names(err); !slices.Equal(got, []string{"test", "test-labels", "test-rows"}) {
		t.Error(got)
	}
	if !errors.Is(err, io.EOF) || !option.IsInvalid(err) {
		t.Error("the cause or its invalidity is lost")
	}
	if option.IsInvalid(option.Errorf("raise {noise}")) || option.IsInvalid(nil) || option.Invalid(nil) != nil {
		t.Error("only what is marked is invalid")
	}
}
