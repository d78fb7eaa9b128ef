#include "ptx/vocabulary.h"

#include <string>
#include <unordered_set>

#include "base/text.h"

namespace warpsim::ptx {
namespace {

class Words {
 public:
  explicit Words(std::string_view text)
      : words_(split(text, ' ')), index_(words_.begin(), words_.end()) {}

  [[nodiscard]] bool contains(std::string_view word) const { return index_.contains(word); }
  [[nodiscard]] const std::vector<std::string>& all() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::unordered_set<std::string_view> index_;
};

bool is_numbered(std::string_view name, std::string_view stem, unsigned count) {
  return name.starts_with(stem) &&
         parse_number<unsigned>(name.substr(stem.size())).value_or(count) < count;
}

const Words& opcode_words() {
  static const auto* const opcodes = new Words(
      "abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra "
      "brev brkpt brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta "
      "discard div dp2a dp4a elect ex2 exit fence fma fns getctarank griddepcontrol isspacep "
      "istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov "
      "movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp "
      "red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st "
      "stackrestore stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap "
      "testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad "
      "vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma "
      "wmma xor");
  return *opcodes;
}

const Words& register_words() {
  static const auto* const names = new Words(
      "%tid %ntid %laneid %warpid %nwarpid %ctaid %nctaid %smid %nsmid %gridid "
      "%is_explicit_cluster %clusterid %nclusterid %cluster_ctaid %cluster_nctaid "
      "%cluster_ctarank %cluster_nctarank %lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge "
      "%lanemask_gt %clock %clock_hi %clock64 %globaltimer %globaltimer_lo %globaltimer_hi "
      "%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap "
      "%total_smem_size %aggr_smem_size %dynamic_smem_size %current_graph_exec");
  return *names;
}

}  // namespace

const std::vector<std::string>& opcodes() { return opcode_words().all(); }
const std::vector<std::string>& special_registers() { return register_words().all(); }

bool is_opcode(std::string_view word) { return opcode_words().contains(word); }

bool is_special_register(std::string_view name) {
  if (name.ends_with("_64") && is_numbered(name.substr(0, name.size() - 3), "%pm", 8)) return true;
  return register_words().contains(name) || is_numbered(name, "%envreg", 32) ||
         is_numbered(name, "%pm", 8) || is_numbered(name, "%reserved_smem_offset_", 2);
}

std::span<const std::string_view> components_of(std::string_view name) {
  static constexpr std::string_view kVectors[][3] = {
      {"%tid.x", "%tid.y", "%tid.z"},
      {"%ntid.x", "%ntid.y", "%ntid.z"},
      {"%ctaid.x", "%ctaid.y", "%ctaid.z"},
      {"%nctaid.x", "%nctaid.y", "%nctaid.z"},
      {"%clusterid.x", "%clusterid.y", "%clusterid.z"},
      {"%nclusterid.x", "%nclusterid.y", "%nclusterid.z"},
      {"%cluster_ctaid.x", "%cluster_ctaid.y", "%cluster_ctaid.z"},
      {"%cluster_nctaid.x", "%cluster_nctaid.y", "%cluster_nctaid.z"}};
  for (const auto& components : kVectors) {
    if (components[0].substr(0, components[0].size() - 2) == name) return components;
  }
  return {};
}

}  // namespace warpsim::ptx
