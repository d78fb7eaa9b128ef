// The ways to install, and what comes with them. They package the build that is there.
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

const std::string kMake = "make -s -o all -C '" SOURCE_FOLDER R"(' BUILD="$PROGRAMS/.." )";
const std::string kPackages = R"("$PROGRAMS"/../packages/)";

class Packages : public testing::Test, public Scratch {
 protected:
  // In a namespace where the checkout and the build are hidden.
  Outcome run_without_checkout(const std::string& commands) const {
    write("commands", commands);
    return run(R"(cp "$PROGRAMS"/{report,opencl_build} . && PATH=/usr/bin:/bin \
      unshare --map-root-user --mount bash -ec 'for each; do mount -t tmpfs none "$each"; done; . ./commands' \
      bash "$PROGRAMS/.." "$ROOT")");
  }

  void check_installation(const std::string& prefix) const {
    const Outcome outcome = run_without_checkout("prefix=$PWD/" + prefix + R"sh(
      export XDG_CACHE_HOME=$PWD/cache
      "$prefix/bin/warpsim" --version
      "$prefix/bin/warpsim" run --gpu t4 -- ./report
      WARPSIM_GPU=a100 LD_LIBRARY_PATH=$prefix/lib/warpsim/lib ./report
      ls "$prefix/lib"
      source "$prefix/lib/warpsim/setup_environment"
      echo 'kernel void k(global int* p) { *p = 6 * 7; }' >k.cl
      WARPSIM_STATS=stats ./opencl_build k.cl
      warpsim report stats >/dev/null
      warpsim sweep --vary sm.count=2 --out study -- ./report
      man -M "$prefix/share/man" -w warpsim >/dev/null)sh");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "warpsim " WARPSIM_VERSION
                           "\nTesla T4, 40 SMs: 7\nNVIDIA A100-SXM4-40GB, 108 SMs: 7\n"
                           "cmake\nwarpsim\nsetup_environment succeeded\nstatus 0\nresult: 42\n");
    EXPECT_THAT(read("stats"), HasSubstr(R"("type":"kernel")"));
    EXPECT_THAT(read("report.html"), HasSubstr("Chart.js"));
    EXPECT_THAT(read("study/results.html"), HasSubstr("Save as SVG"));
    check_stand_ins(prefix);
  }

  // The examples are the installation's own copies.
  void check_plugins(const std::string& prefix) const {
    run(R"(cp "$PROGRAMS/cases" .)");
    const Outcome outcome =
        run_without_checkout("PATH=$PWD/" + prefix + "/bin:$PATH; examples=" + prefix +
                             R"sh(/share/doc/warpsim/examples/plugins
      cmake -S "$examples" -B plugins -G Ninja >/dev/null && cmake --build plugins >/dev/null
      while read -r plugin setting case; do
        warpsim run --gpu "$examples/small.config" --plugin "plugins/$plugin.so" --set "$setting" -- ./cases "$case"
      done <<END
      ccws sm.warp_scheduler=ccws thrashing
      fair_dram dram.scheduler=bliss neighbours
      pc_bypass l1.bypass=by_pc streaming
      sm_partition launch.block_dispatcher=partition queued
      stride_prefetcher l1.prefetcher=stride strided
END)sh");
    EXPECT_EQ(outcome.out, "PASS\nPASS\nPASS\nPASS\nPASS\n") << outcome.err;
  }

  // They need their kernels' source, and NVRTC.
  void check_stand_ins(const std::string& prefix) const {
    if (run(R"(cp "$PROGRAMS/products" .)").status != 0) return;
    const Outcome outcome = run_without_checkout("XDG_CACHE_HOME=$PWD/cache " + prefix +
                                                 "/bin/warpsim run --functional -- ./products 0 2");
    EXPECT_EQ(outcome.out, "PASS\n") << outcome.err;
  }
};

TEST_F(Packages, HeavyMakeInstall) {
  const Outcome outcome =
      run(kMake + R"(install PREFIX="$PWD/first place" && mv "first place" moved)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  check_installation("moved");
  check_plugins("moved");
  EXPECT_EQ(run(kMake + R"(uninstall PREFIX="$PWD/moved" && find moved ! -type d)").out, "");
}

TEST_F(Packages, HeavyTarball) {
  const Outcome outcome =
      run(kMake + "tarball && mkdir here && tar -C here --strip-components=1 -xf " + kPackages +
          "warpsim-" WARPSIM_VERSION "-*.tar.gz");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  check_installation("here");
  EXPECT_THAT(run("ldd here/lib/warpsim/bin/warpsim").out,
              testing::AllOf(ContainsRegex("libboost[^\n]*/here/lib/warpsim/"),
                             ContainsRegex("libfmt[^\n]*/here/lib/warpsim/")));
}

// dpkg installs it under a root of the test's own, and checks its dependencies against this
// machine.
TEST_F(Packages, HeavyDebianPackage) {
  const Outcome outcome =
      run(kMake + "deb && cp " + kPackages + "warpsim_" WARPSIM_VERSION R"(_*.deb warpsim.deb &&
    mkdir -p root/var/lib/dpkg && cp /var/lib/dpkg/status root/var/lib/dpkg &&
    PATH=$PATH:/usr/sbin dpkg --root=root --log=log --force-not-root --install warpsim.deb)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  check_installation("root/usr");
  const std::string depends = run("dpkg-deb --field warpsim.deb Depends").out;
  for (const char* package :
       {"libboost-program-options", "libfmt", "libelf", "libzstd", "clang", "libclc"})
    EXPECT_THAT(depends, HasSubstr(package));
  EXPECT_THAT(depends, Not(ContainsRegex("cuda|nvidia|-dev")));
  EXPECT_THAT(run("dpkg-deb --ctrl-tarfile warpsim.deb | tar -t").out,
              Not(ContainsRegex("shlibs|triggers|postinst")));
}

TEST_F(Packages, HeavyTheManualPageHasEveryCommandAndOption) {
  const Outcome outcome =
      run(R"(MANWIDTH=200 man --warnings -l "$PROGRAMS/../packaging/warpsim.1")");
  EXPECT_EQ(outcome.err, "");
  for (const std::string& command : split(run("warpsim complete -- '' | grep -v ^-").out, '\n')) {
    EXPECT_THAT(outcome.out, HasSubstr("warpsim " + command));
    for (const std::string& option : split(run("warpsim complete -- " + command + " -").out, '\n'))
      EXPECT_THAT(outcome.out, HasSubstr(option));
  }
}

TEST_F(Packages, EveryCommandsHelpHasAnExample) {
  const std::vector<std::string> commands =
      split(run("warpsim complete -- '' | grep -v ^-").out, '\n');
  EXPECT_THAT(commands, testing::IsSupersetOf({"config", "run", "sweep"}));
  for (const std::string& command : commands)
    EXPECT_THAT(run("warpsim " + command + " --help").out,
                ContainsRegex("Examples:\n.*warpsim " + command));
  EXPECT_EQ(run("warpsim help sweep").out, run("warpsim sweep -h").out);
}

TEST_F(Packages, BashCompletesCommandsOptionsGpusAndKeys) {
  const auto offers = [this](const std::string& words) {
    return run("source '" SOURCE_FOLDER
               "/packaging/completion/warpsim.bash'; COMP_WORDS=(warpsim " +
               words +
               R"sh(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _warpsim warpsim; echo "${COMPREPLY[*]}")sh")
        .out;
  };
  EXPECT_EQ(offers("sw"), "sweep\n");
  EXPECT_EQ(offers("run --func"), "--functional\n");
  EXPECT_EQ(offers("run --gpu h"), "h100 h200\n");
  EXPECT_EQ(offers("sweep --vary sm.cou"), "sm.count=\n");
  EXPECT_EQ(offers("run -- ./app --func"), "\n");
}

// In a terminal, since zsh completes nowhere else.
TEST_F(Packages, HeavyZshCompletes) {
  write("script", R"(zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
    zpty -w shell $'warpsim confi\t--gpu t\t--set sm.cou\t5 >config; exit'
    zpty -r shell >/dev/null)");
  run("cp '" SOURCE_FOLDER
      "/packaging/completion/warpsim.zsh' _warpsim; TERM=dumb timeout 60 zsh script");
  EXPECT_THAT(read("config"), ContainsRegex("name = Tesla T4\n.*\ncount = 5\n"));
}

}  // namespace
}  // namespace warpsim::test
