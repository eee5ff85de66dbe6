package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
)

const authorize = "internal/permit/authorize.go"

// conditionsNotInWorlds holds the conditions of authorize whose loss no world could show.
var conditionsNotInWorlds = map[string]string{
	"InTarget":              secondGuard,
	"InThisAccount":         secondGuard,
	"NoKeepTag":             secondGuard,
	"InNoStack":             secondGuard,
	"TargetWillBeDeleted":   secondGuard,
	"OwnerGone":             secondGuard,
	"NotProtected":          secondGuard,
	"NotBetweenAttachments": secondGuard,
	"OptedIn":               secondGuard,
	"GroupWillBeDeleted":    secondGuard,
	"VPCWillBeDeleted":      secondGuard,
	"VPCOutOfUse":           secondGuard,
	"StillAttached":         secondGuard,
	"VPCNotProtected":       secondGuard,
	"Consented":             onlyCLI,
	"RetryAsked":            onlyCLI,
	"NamedOrHarmless":       onlyCLI,
}

// ofConditions has authorize pass over one condition at a time. They are read from the source, so a new one gets its fault at once.
func ofConditions() (mutants []mutant, err error) {
	file, err := parser.ParseFile(token.NewFileSet(), authorize, nil, 0)
	if err != nil {
		return nil, err
	}
	for _, declaration := range file.Decls {
		constants, ok := declaration.(*ast.GenDecl)
		if !ok || constants.Tok != token.CONST {
			continue
		}
		for _, spec := range slices.DeleteFunc(constants.Specs, func(s ast.Spec) bool { return !s.(*ast.ValueSpec).Names[0].IsExported() }) {
			condition := spec.(*ast.ValueSpec).Names[0].Name
			mutants = append(mutants, mutant{
				name: "authorize: no need for " + condition, file: authorize, notInWorlds: conditionsNotInWorlds[condition],
				at: "for _, condition := range allowed.needs {", with: "%s if condition == " + condition + " { continue };",
			})
		}
	}
	return mutants, nil
}
