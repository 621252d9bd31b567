package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/lento/lento/dataset"
)

func Example() {
	const export = "Greenhouse 2\nplant;heat;damp\nfern;20,5;61\nfern;20,7;\nivy;21,0;58\nivy;21,2;57\n"

	ctx := context.Background()
	set, err := dataset.Open(ctx, []string{"-"}, dataset.Options{Labels: "plant", Stdin: strings.NewReader(export)})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = set.Close() }()

	err = set.Scan(ctx, func(b dataset.Block) error {
		if !b.Missing {
			fmt.Println(b.Data, b.Labels)
		}
		return nil
	})
	fmt.Println(set.Layout().Names, err)
	// Output:
	// [20.5 61] [fern]
	// [21 58 21.2 57] [ivy ivy]
	// [heat damp] <nil>
}
