// An output never takes the place of something that the user still needs.
#include "support/scratch.h"

namespace warpsim::test {
namespace {

class Outputs : public testing::Test, public Scratch {
 protected:
  Outputs() {
    run(R"(cp "$PROGRAMS/report" app; warpsim run --stats a.jsonl --trace a.json -- ./app
           cp a.jsonl b.jsonl; ln -s a.jsonl link; echo notes >notes; echo include=t4 >my.config
           printf 'program,launch,cycles_cold\napp,0,9\n' >m.csv)");
  }

  [[nodiscard]] std::string files() const {
    return run("find . -type f ! -name '.*' | sort | xargs cksum").out;
  }

  void expect_refused(const std::string& command, const std::string& cause) const {
    const std::string before = files();
    const Outcome outcome = run(command);
    EXPECT_NE(outcome.status, 0) << command;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << command;
    EXPECT_EQ(files(), before) << command;
  }
};

TEST_F(Outputs, NeverReplaceAnInput) {
  for (const char* command :
       {"warpsim run --stats app -- ./app", "warpsim run --trace app -- ./app",
        "warpsim run --stats link -- ./app --from=a.jsonl",
        "warpsim run --stats a.jsonl -- ./app <a.jsonl", "warpsim report a.jsonl -o link",
        "warpsim correlate --measured m.csv --programs . -o m.csv"})
    expect_refused(command, "would overwrite");
}

TEST_F(Outputs, NeverReplaceEachOther) {
  expect_refused("warpsim run --stats new --trace ./new -- ./app", "would overwrite");
  expect_refused("warpsim run --stats a.jsonl -- ./app >>a.jsonl", "own output goes there");
}

TEST_F(Outputs, NeverReplaceAFileOfAnotherKind) {
  for (const char* command :
       {"warpsim report -o a.jsonl b.jsonl", "warpsim run --stats notes -- ./app",
        "warpsim run --trace a.jsonl -- ./app",
        "warpsim run --stats a.jsonl --trace notes -- ./app",
        "warpsim run --gpu my.config --stats my.config -- ./app",
        "warpsim correlate --measured m.csv --programs . -o app",
        "LD_LIBRARY_PATH=$ROOT/lib WARPSIM_STATS=notes ./app",
        "LD_LIBRARY_PATH=$ROOT/lib WARPSIM_TRACE=notes ./app"})
    expect_refused(command, "another kind");
}

TEST_F(Outputs, NeverReplaceWhatALiveRunWrites) {
  const Outcome outcome = run(R"(mkfifo ready done
      warpsim run --quiet --stats live -- sh -c './app; echo >ready; cat done' &
      cat ready; cp live before; warpsim run --stats live -- ./app; cmp live before; status=$?
      echo >done; wait; exit $status)");
  EXPECT_THAT(outcome.err, HasSubstr("another run is writing it"));
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Outputs, StayForARunThatDoesNotStart) {
  run(R"(printf '#!/nonesuch\n' >script; chmod +x script; mkdir folder)");
  const std::string outputs = "warpsim run --stats a.jsonl --trace a.json ";
  expect_refused(outputs + "-- ./script", "cannot run");
  expect_refused(outputs + "-- ./folder", "cannot run");
  expect_refused(outputs + "--observe nonesuch -- ./app", "nonesuch");
  expect_refused(outputs + "-- sh -c ./absent", "not found");
  expect_refused("warpsim run --stats a.jsonl --trace absent/t -- ./app", "No such file");
}

TEST_F(Outputs, ReplaceTheirOwnKind) {
  EXPECT_EQ(run(R"(warpsim run --stats a.jsonl --trace a.json -- ./app && warpsim report a.jsonl &&
                   warpsim report b.jsonl && [ $(wc -l <a.jsonl) = $(wc -l <b.jsonl) ])")
                .status,
            0);
}

TEST_F(Outputs, OfARunWithinARunAreAddedTo) {
  run("warpsim run --stats a.jsonl -- sh -c './app; warpsim run -- ./app'");
  EXPECT_EQ(run(R"(grep -c '"type":"run"' a.jsonl)").out, "2\n");
}

TEST_F(Outputs, ThatCannotBeWrittenFailTheRun) {
  for (const char* command :
       {"warpsim run --stats /dev/full -- ./app", "warpsim run --trace /dev/full -- ./app",
        "warpsim run --stats /dev/full -- sh -c './app; true'",
        "LD_LIBRARY_PATH=$ROOT/lib WARPSIM_STATS=/dev/full ./app"})
    expect_refused(command, "are missing from /dev/full");
}

}  // namespace
}  // namespace warpsim::test
