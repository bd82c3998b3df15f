// A stub for promptfoo that does sums. It is `right`, gets the hard sums `wrong`, has `errors` on
// the last, or `stops` the run halfway by refusing access, as an expired key does.
module.exports = class {
  id() {
    return "stub";
  }

  async callApi(prompt) {
    const [number, behaviour] = [parseInt(prompt), process.env.BEHAVIOUR];
    if (number === 39 && behaviour === "errors") return { error: "the model is down" };
    if (number >= 20 && behaviour === "stops") {
      return { error: "forbidden", metadata: { http: { status: 403, statusText: "Forbidden" } } };
    }
    const output = number >= 30 && behaviour === "wrong" ? "no idea" : String(number + 1);
    return { output, cost: 0.001 };
  }
};
