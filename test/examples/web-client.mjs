// Places orders at the URL without pause or retry until its input ends, and prints each outcome as a line.
let going = true;
process.stdin.resume().on("end", () => {
  going = false;
});

async function order() {
  while (going) {
    try {
      const response = await fetch(process.argv[2], { method: "POST" });
      console.log(response.status, JSON.stringify(await response.text()));
    } catch (error) {
      console.log("dropped", JSON.stringify(String(error.cause ?? error)));
    }
    await new Promise((resolve) => setTimeout(resolve, 30));
  }
}

await Promise.all([order(), order()]);
