import { relative, resolve } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

const ENTRIES = [
  "index",
  "predict/index",
  "node/index",
  "plot/index",
  "plot/node",
  "stream/parquet/index",
  "node/parquet",
  "sql/index",
];
const files = ENTRIES.map((entry) => resolve(`src/${entry}.ts`));
const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const program = ts.createProgram(files, ts.parseJsonConfigFileContent(config, ts.sys, ".").options);
const checker = program.getTypeChecker();

const original = (symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

const isOurs = (node: ts.Node): boolean =>
  !program.isSourceFileFromExternalLibrary(node.getSourceFile()) &&
  !program.isSourceFileDefaultLibrary(node.getSourceFile());

/** Whether the declaration files leave it out. */
function isHidden(node: ts.Node): boolean {
  const { name } = node as ts.NamedDeclaration;
  if (ts.isBlock(node) || (name && ts.isPrivateIdentifier(name))) return true;
  if (ts.canHaveModifiers(node) && node.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.PrivateKeyword))
    return true;
  if (ts.isFunctionLike(node) && "body" in node && checker.isImplementationOfOverload(node)) return true;
  return ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");
}

// A user's `export const train = (rows) => fit(…)` compiles under `declaration: true` only if its type can be imported.
test("every type that a public signature names is exported", () => {
  const exported = new Set(
    files
      .flatMap((file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!))
      .map(original),
  );
  const reached = new Set(exported);
  const missing = new Map<ts.Symbol, string>();
  for (const owner of reached) {
    const meet = (found: ts.Symbol | undefined, mustBeExported: boolean): void => {
      const symbol = found && original(found);
      if (
        !symbol?.declarations?.some(isOurs) ||
        symbol.flags & (ts.SymbolFlags.TypeParameter | ts.SymbolFlags.FunctionScopedVariable)
      )
        return;
      if (symbol.name.startsWith("__")) return;
      reached.add(symbol);
      if (mustBeExported && !exported.has(symbol) && !missing.has(symbol))
        missing.set(
          symbol,
          `${symbol.name} of ${relative(".", symbol.declarations[0].getSourceFile().fileName)}, in ${owner.name}`,
        );
    };
    const visit = (node: ts.Node): void => {
      if (isHidden(node)) return;
      if (ts.isIndexedAccessTypeNode(node) && ts.isLiteralTypeNode(node.indexType)) {
        // `Options["method"]` names the type of one member.
        const member = checker.getTypeFromTypeNode(node.objectType).getProperty(node.indexType.getText().slice(1, -1));
        return meet(member, false);
      }
      if (ts.isTypeReferenceNode(node)) meet(checker.getSymbolAtLocation(node.typeName), !isOnlyRead(node));
      if (ts.isTypeQueryNode(node)) meet(checker.getSymbolAtLocation(node.exprName), false);
      if (ts.isExpressionWithTypeArguments(node)) {
        meet(checker.getSymbolAtLocation(node.expression), false);
        // The `F` of a class that extends `Model<F>` is the type of no public member.
        if (ts.isClassDeclaration(node.parent.parent)) return;
      }
      if (!ts.isVariableDeclaration(node) && !ts.isPropertyDeclaration(node)) return ts.forEachChild(node, visit);
      if (node.type) return visit(node.type);
      if (node.initializer && ts.isArrowFunction(node.initializer)) return visit(node.initializer);
      const type = checker.getTypeAtLocation(node);
      if (type.aliasSymbol || type.isClassOrInterface()) meet(type.aliasSymbol ?? type.symbol, true);
    };
    const meetParts = (type: ts.Type): void =>
      type.isUnionOrIntersection() ? type.types.forEach(meetParts) : meet(type.symbol, true);
    // These are computed from the registration, and a user sees only the result.
    if (["AnyModel", "KindName"].includes(owner.name)) meetParts(checker.getDeclaredTypeOfSymbol(owner));
    else owner.declarations?.filter(isOurs).forEach(visit);
  }
  expect([...missing.values()], "Export each, or mark the member that names it @internal").toEqual([]);
});

/** The `Base` of `extends Omit<Base, "x">` lends its members, and is the type of no value. */
function isOnlyRead({ parent }: ts.Node): boolean {
  return ts.isExpressionWithTypeArguments(parent) && ts.isInterfaceDeclaration(parent.parent.parent);
}
