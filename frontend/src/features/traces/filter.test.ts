import { expect, test } from "vitest";
import { splitLast, term, termsOf, withTerm } from "./filter";

test("a value with spaces or quotes stays one term", () => {
  const built = term("user", 'a "b" status:error \\');
  expect(termsOf(`${built} refund`)).toEqual([built, "refund"]);
});

test("swapping a term leaves a phrase that mentions it alone", () => {
  expect(withTerm('status:ok "was status:ok" cost>1', "status", "error")).toBe('status:error "was status:ok" cost>1');
});

test("the term being typed may hold an open quote", () => {
  expect(splitLast('cost>1 user:"Ana M')).toEqual(["cost>1 ", 'user:"Ana M']);
  expect(splitLast("cost>1 ")).toEqual(["cost>1 ", ""]);
});
