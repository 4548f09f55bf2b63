#pragma once

#include <tenure/analysis/scene.h>

namespace tenure {

/// What the inspector says of one object.
struct Details {
    struct Line {
        std::string name;
        std::string value;
        Selection link;
        bool operator==(const Line&) const = default;
    };
    struct Section {
        std::string title;
        std::vector<Line> lines;
        bool operator==(const Section&) const = default;
    };

    Selection of;
    std::string kind;
    std::string title;
    std::string warningTitle;
    std::string warning;
    std::vector<Section> sections;

    bool operator==(const Details&) const = default;
};

/// Nothing if the object is not live.
[[nodiscard]] std::optional<Details> describe(const Scene& scene, Selection selection);

/// The last that was known of an object, marked as gone.
[[nodiscard]] Details asGone(Details last);

} // namespace tenure
